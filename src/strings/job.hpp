// One call of a string function: its checks, its input in the one layout that kernels read, and
// its result.
//
//     Job job("contains", input, context);
//     job.check("target", target);                       // every check comes before any work
//     return job.for_each_row([&] { ... job.chars ... job.rows ... return job.booleans(bits); });
#pragma once

#include <functional>

#include "steppe/strings.hpp"
#include "strings/arguments.hpp"
#include "strings/masks.hpp"

namespace steppe::strings {

/// Whether `type` is one of the three string types, or a dictionary of them.
bool is_text(Type const& type);

/// A column of text or binary with offsets: views and dictionaries are spelt out. Its buffers have
/// passed through `Call::read`. Throws OverflowError for a value of 2 GiB or more.
Column with_offsets(exec::Call& call, Column const& column);

Texts texts_of(Column const& with_offsets);

/// For a column of text or lists, whose positions are its offsets plus `shift`.
Rows rows_of(Column const& column, int64_t shift);

/// Whether all of some columns are valid in a row.
struct Validity {
  Buffer bits{};
  int64_t null_count = 0;

  /// At most one launch.
  static Validity of(exec::Call const& call, std::span<Column const> columns);

  [[nodiscard]] Bitmap bitmap() const { return Bitmap::of(bits, 0); }
};

class Job {
 public:
  enum class Input : uint8_t { text, text_or_binary, checked_by_caller };

  Job(std::string_view name, Column given, Context const& context, bool widen = true,
      Input kind = Input::text);

  /// Throws a ValueError of `parts` unless `holds`.
  template <class... Parts>
  void expect(bool holds, Parts const&... parts) const {
    if (!holds) call.fail<ValueError>(parts...);
  }

  void check_utf8(std::string_view name, std::string_view text) const;
  void check_character(std::string_view name, std::string_view text) const;
  void check(std::string_view name, Text const& argument);
  void check(std::string_view name, Integer const& argument);

  /// Checks a column of text that has a row for each of the input's.
  void check_text(std::string_view name, Column const& column) const;

  /// The Rewrite engine takes replacements below 32 MiB.
  void check_replacement(std::string_view text) const;
  void check_replacement_size(int64_t size) const;

  /// A limit on a count within a row: not negative, and none by default.
  [[nodiscard]] int32_t checked_limit(std::string_view name, std::optional<int64_t> limit) const;

  /// Opens the input, and returns what `work` makes of it. For a dictionary and no argument that
  /// is a column, `work` sees each distinct value once.
  Column for_each_row(std::function<Column()> const& work);

  /// Makes `column` the input, and sets `chars` and `rows`.
  void open(Column const& column);

  /// Reopens the input, if need be, so that its null rows are empty. Waits if it has nulls.
  void drop_bytes_of_nulls();

  /// A column among these makes the result null wherever it is.
  [[nodiscard]] Texts texts(Text const& argument);
  [[nodiscard]] Numbers numbers(Integer const& argument);

  /// These last as long as the job.
  Buffer const& keep(Buffer buffer) { return kept_.emplace_back(std::move(buffer)); }
  [[nodiscard]] Run upload(std::string_view bytes);
  [[nodiscard]] Literal literal(std::string_view bytes);

  /// Makes the result null wherever `column` is. It must come before `validity`.
  void add_nulls_of(Column const& column);
  Validity const& validity();

  [[nodiscard]] Owned<Mask> starts() const { return row_starts(call, chars, rows); }
  RowFinder const& finder();

  /// Gives the result 64-bit offsets if `type` has them, as its input does by default.
  void keep_width_of(Type const& type);

  /// The type of a text result of `byte_count` bytes, or of lists of `child_count` children.
  [[nodiscard]] Type text_type(int64_t byte_count) const;
  [[nodiscard]] Type list_type(Type const& item, int64_t child_count) const;

  // Results, with a row for each of the input's.

  Column booleans(Buffer values);
  Column integers(Buffer values);
  Column text(Type type, Buffer offsets, Buffer bytes);
  Column lists(Type type, Buffer offsets, Column children);

  /// Rows as long as the input's, whose bytes follow one another in `bytes`.
  Column text_in_same_rows(Buffer bytes);

  /// The input, as text.
  Column unchanged();

  exec::Call call;
  Column input;
  Chars chars{};
  Rows rows{};

 private:
  void check_rows(std::string_view name, Column const& column) const;
  Column result(ColumnData data);

  bool widen_;
  bool is_large_ = false;
  bool has_column_arguments_ = false;
  std::vector<Column> nullable_;
  std::vector<Buffer> kept_;
  std::optional<Validity> validity_;
  std::optional<Owned<RowFinder>> finder_;
};

/// `count` integers of `width` bytes: 0, `step`, twice that and so on.
Buffer multiples(exec::Call const& call, int64_t count, int64_t step, int width);

/// A column of text that an operator has made, whose offsets start at 0.
Column text_column(Type type, Device device, int64_t row_count, Validity validity, Buffer offsets,
                   Buffer bytes);

}  // namespace steppe::strings
