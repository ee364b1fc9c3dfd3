// All of Steppe.
#pragma once

#include "steppe/column.hpp"
#include "steppe/context.hpp"
#include "steppe/convert.hpp"
#include "steppe/device.hpp"
#include "steppe/distinct.hpp"
#include "steppe/error.hpp"
#include "steppe/group_by.hpp"
#include "steppe/interop.hpp"
#include "steppe/memory.hpp"
#include "steppe/regex.hpp"
#include "steppe/select.hpp"
#include "steppe/strings.hpp"
#include "steppe/table.hpp"
#include "steppe/tdigest.hpp"
#include "steppe/text.hpp"
#include "steppe/type.hpp"
