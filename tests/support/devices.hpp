// Runs a suite once on each back end that this build finds on this machine.
//
//     STEPPE_DEVICE_SUITE(Filter);
//     TEST_P(Filter, KeepsOrder) { ... filter(column, mask, {}, context) ... }
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "steppe/context.hpp"

namespace steppe {

inline void PrintTo(Device device, std::ostream* out) { *out << device.to_string(); }

namespace test {

/// The first device of each back end.
std::vector<Device> back_ends();

std::string back_end_name(testing::TestParamInfo<Device> const& info);

/// Gives each test a context of its own, and checks that the test leaks none of its memory.
/// Tests whose name starts with "Large" are skipped on the emulator and where tiles are shrunk.
class DeviceTest : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override;
  ~DeviceTest() override;

  Device const device = GetParam();
  Context const context{device};
};

/// Options for a context on a new stream, which no other stream waits for by itself.
ContextOptions on_new_stream(Device device);

/// Matches a function that throws an `E` whose message holds each of `parts`.
template <class E, class... Parts>
auto Raises(Parts const&... parts) {
  return testing::ThrowsMessage<E>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace test
}  // namespace steppe

/// For a suite that has its own fixture, derived from DeviceTest.
#define STEPPE_RUN_ON_DEVICES(Suite)                                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(steppe::test::back_ends()), \
                           steppe::test::back_end_name)

#define STEPPE_DEVICE_SUITE(Suite)                  \
  class Suite : public steppe::test::DeviceTest {}; \
  STEPPE_RUN_ON_DEVICES(Suite)
