// Cases that run one function over the same text in several shapes.
#pragma once

#include <optional>

#include "cases.hpp"
#include "columns.hpp"

namespace bench {

enum class Script : std::uint8_t { english, russian, chinese, one_letter };

struct Shape {
  std::string name;
  Script script;
  /// Makes the column on the host.
  std::function<Column()> make;
};

/// `text`, which must outlive the column, in rows of `mean` bytes. `outliers` of them have 1 MiB.
Column cut(std::string_view text, int mean, int outliers = 0);

/// The five cuts of 256 MiB of prose that libcudf was timed on.
std::vector<Shape> const& libcudf_shapes();

/// 100 MB each, of which the first is the yardstick. Russian and Chinese are among them if their
/// files are in the folder $STEPPE_TEXT, by default ../shared/text.
std::vector<Shape> const& sweep_shapes();

/// The columns that a function takes, of equal length and on one device.
using Inputs = std::vector<Column>;

struct TextFunction {
  std::string name;
  /// Runs on the device to be timed, and on the CPU to check some of the rows.
  std::function<Table(Inputs const&, Script, steppe::Context const&)> run;
  /// Makes the inputs from the text, outside the timing. By default they are the text alone.
  std::function<Inputs(Column const&, Script, steppe::Context const&)> derive{};
  /// The most bytes of a row that it has to read, if not all.
  std::optional<int64_t> bytes_a_row{};
  /// For a function that does not give a row for each row.
  std::function<void(Inputs const&, Table const&)> check{};
};

/// Adds the operator `prefix + function.name` in each shape. A shape stays on the device.
void add_text_cases(std::vector<Case>& cases, std::string const& prefix,
                    TextFunction const& function, std::vector<Shape> const& shapes);

inline Table as_table(Column const& column) { return Table({{"result", column}}); }
inline Table as_table(Table table) { return table; }

}  // namespace bench
