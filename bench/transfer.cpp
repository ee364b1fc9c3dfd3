// Moves of 1 GiB between ordinary host memory and the device. The bus sets their floor, and not
// the device's memory.
#include <stdexcept>

#include "cases.hpp"
#include "columns.hpp"
#include "steppe/interop.hpp"

namespace bench {

void add_transfer_cases(std::vector<Case>& cases) {
  for (bool const is_upload : {true, false}) {
    for (int const columns : {1, 1024, 16384}) {
      auto const prepare = [=](steppe::Context const& context) {
        int64_t const rows = (int64_t{1} << 27) / columns;
        // The one column is the second half of a longer one, as a batch of a stream may be.
        int64_t const skipped = columns == 1 ? rows : 0;
        Table const whole = table_of(columns, [&](int i) {
          return uniform<int64_t>(TypeId::int64, skipped + rows, million, i);
        });
        Table const source = whole.slice(skipped, rows);
        Table const from =
            is_upload ? source : Table(place(whole.rows(), context)).slice(skipped, rows);
        steppe::Device const to = is_upload ? context.device() : steppe::Device{};
        auto const check = [=](Table const& result) {
          Column const back = to_host(result.rows());
          for (int64_t row = rows - 1; row >= 0; row -= 997) {
            if (!same_row(back, row, source.rows(), row)) throw std::runtime_error("a wrong row");
          }
        };
        return Prepared{[=] { return to_device(from, to, context); }, check,
                        [](Table const& result) { return bytes_of(result.rows()); }};
      };
      cases.push_back({is_upload ? "transfer.to_device" : "transfer.to_host",
                       "1GiB_in_" + std::to_string(columns) + "_columns", prepare});
    }
  }
}

}  // namespace bench
