// lsh_bands. docs/formats.md defines the hashes.
#include "exec/launch.hpp"
#include "steppe/select.hpp"
#include "strings/join.hpp"
#include "text/murmur.hpp"
#include "text/sums.hpp"
#include "text/windows.hpp"

namespace steppe::text {
namespace {

/// A signature's length, and once the greatest is known, whether it differs or holds a null.
struct SurveySignature {
  Rows rows;
  Bitmap validity;
  Marks valid_values;  ///< if some may be null
  int64_t length;      ///< 0 until it is known

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    if (!validity[row]) return 0;
    Span const span = rows[row];
    if (length == 0) return greater<int64_t>(span.size(), 1);
    return span.size() != length || (valid_values && valid_values.count(span) != length) ? 1 : 0;
  }
};

struct HashBand {
  Rows rows;
  int64_t const* chosen_rows;  ///< by default all
  exec::Divisor bands;
  std::byte const* values;
  int32_t value_bytes;
  int32_t band_bytes;
  int64_t* row_numbers;
  uint64_t* hashes;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    auto const at = bands.divide(i);
    int64_t const row =
        chosen_rows != nullptr ? exec::load(chosen_rows + at.quotient) : at.quotient;
    Run const band{values + rows.start(row) * value_bytes + at.remainder * band_bytes, band_bytes};
    exec::store(row_numbers + i, row);
    exec::store(hashes + i, murmur(band, static_cast<uint64_t>(at.remainder)));
  }
};

}  // namespace

Table lsh_bands(Column const& signatures, int64_t bands, Context const& context) {
  Job job("lsh_bands", signatures, context, true, Job::Input::checked_by_caller);
  exec::Call& call = job.call;
  std::optional<Type> const item = item_type(signatures.type());
  if (!item || (item->id() != TypeId::uint32 && item->id() != TypeId::uint64)) {
    call.fail<TypeError>("the input must be lists of uint32 or uint64, not ",
                         signatures.type().to_string());
  }
  checked_window(job, "bands", bands);

  auto const [rows, values] = open_lists(job);
  read_buffers(call, values.data());
  Owned<Marks> const valid_values =
      values.may_have_nulls() ? ranked(call, Bitmap::validity_of(values), values.row_count())
                              : Owned<Marks>{};
  SurveySignature survey{rows, job.validity().bitmap(), valid_values, 0};
  int64_t const length = survey.length = segments::greatest(call, rows.count, survey);
  job.expect(segments::greatest(call, rows.count, survey) == 0,
             "the signatures must have one length, and be neither empty nor hold a null");
  job.expect(length % bands == 0, "signatures of ", length, " values do not make ", bands,
             " equal bands");
  int const value_bytes = item->byte_width();
  if (length / bands > beyond_any_row / value_bytes) {
    call.fail<OverflowError>("a band has 2 GiB or more");
  }

  std::optional<Column> chosen;
  if (Buffer const& bits = job.validity().bits) {
    chosen = filter_indices(numbers_column(call, TypeId::boolean, rows.count, bits), context);
  }
  int64_t const count = (chosen ? chosen->row_count() : rows.count) * bands;
  Buffer const row_numbers = call.allocate(8 * count);
  Buffer const hashes = call.allocate(8 * count);
  segments::for_each_index(
      call, count,
      HashBand{rows, chosen ? chosen->data().values.data<int64_t>() : nullptr, exec::Divisor(bands),
               static_cast<std::byte const*>(Integers::values_of(values).data), value_bytes,
               static_cast<int32_t>(length / bands * value_bytes),
               exec::writable<int64_t>(row_numbers), exec::writable<uint64_t>(hashes)});
  return Table({{"row", numbers_column(call, TypeId::int64, count, row_numbers)},
                {"hash", numbers_column(call, TypeId::uint64, count, hashes)}});
}

}  // namespace steppe::text
