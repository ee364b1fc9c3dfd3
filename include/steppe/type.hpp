// Arrow's data types.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace steppe {

// clang-format off
enum class TypeId : std::uint8_t {
  null, boolean,
  int8, int16, int32, int64, uint8, uint16, uint32, uint64,
  float16, float32, float64,
  decimal32, decimal64, decimal128, decimal256,
  date32, date64, time32, time64, timestamp, duration,
  interval_months, interval_day_time, interval_month_day_nano,
  fixed_size_binary, binary, large_binary, binary_view, string, large_string, string_view,
  list, large_list, list_view, large_list_view, fixed_size_list, map, struct_,
  sparse_union, dense_union, run_end_encoded, dictionary,
};
// clang-format on

/// How a type lies in memory, in terms of the members of `ColumnData`. Operators that only move
/// rows need nothing else. All but null, the unions and run_end may have a validity bitmap.
enum class Layout : std::uint8_t {
  null,          ///< nothing
  bits,          ///< values: a bit a row
  fixed,         ///< values: `byte_width` bytes a row
  bytes,         ///< offsets: one more than the rows; values: the bytes they point into
  views,         ///< values: 16 bytes a row; view_data: the bytes they point into
  list,          ///< offsets: one more than the rows; one child. Maps too.
  list_view,     ///< offsets and values (the sizes): `offset_width` bytes a row each; one child
  fixed_list,    ///< one child, with `size` rows for each row
  struct_,       ///< a child for each field
  sparse_union,  ///< values: a type code a row; a child for each field
  dense_union,   ///< values: a type code a row; offsets: a row of that child; a child a field
  run_end,       ///< two children: the run ends and the values
  dictionary,    ///< values: an index a row; one child, the dictionary
};

enum class TimeUnit : std::uint8_t { second, millisecond, microsecond, nanosecond };

using Metadata = std::vector<std::pair<std::string, std::string>>;

struct Field;
struct TypeParameters;

/// An immutable, cheaply copied Arrow type.
///
///     Type const tags(TypeId::list, {.fields = {{"item", TypeId::string}}});
class Type {
 public:
  /// Types may nest this deep.
  static constexpr int max_depth = 64;

  /// A type without parameters. Throws TypeError if `id` needs some.
  Type(TypeId id = TypeId::null);

  /// Throws TypeError if the parameters do not fit `id`, or nest deeper than `max_depth`.
  Type(TypeId id, TypeParameters parameters);

  [[nodiscard]] TypeId id() const { return id_; }
  [[nodiscard]] Layout layout() const { return layout_; }

  /// Bytes a row in `values`, or 0 where the layout has no such fixed number.
  [[nodiscard]] int byte_width() const { return byte_width_; }

  /// Bytes an entry in `offsets`: 4, 8, or 0 where there are none.
  [[nodiscard]] int offset_width() const { return offset_width_; }

  [[nodiscard]] bool is_integer() const { return id_ >= TypeId::int8 && id_ <= TypeId::uint64; }
  [[nodiscard]] bool is_signed_integer() const { return is_integer() && id_ <= TypeId::int64; }

  /// Whether the layout has room for a validity bitmap.
  [[nodiscard]] bool has_validity() const {
    return layout_ != Layout::null && layout_ != Layout::sparse_union &&
           layout_ != Layout::dense_union && layout_ != Layout::run_end;
  }

  [[nodiscard]] TypeParameters const& parameters() const;
  [[nodiscard]] std::span<Field const> fields() const;

  /// The same type with 64-bit offsets; itself if it has them, or if Arrow has no such form.
  [[nodiscard]] Type widened() const;

  /// For example "list<item: string>".
  [[nodiscard]] std::string to_string() const;

  /// Compares parameters too, down to the names and metadata of fields.
  bool operator==(Type const& other) const;

 private:
  std::shared_ptr<TypeParameters const> parameters_;
  std::int32_t byte_width_ = 0;
  TypeId id_;
  Layout layout_{};
  std::uint8_t offset_width_ = 0;
  std::uint8_t depth_ = 0;
};

/// A named child of a nested type, or a column of a table.
struct Field {
  std::string name;
  Type type;
  bool nullable = true;
  Metadata metadata{};

  bool operator==(Field const&) const = default;
};

/// What some types need beyond their id. Each type reads only its own members.
struct TypeParameters {
  std::vector<Field> fields{};            ///< nested types and dictionaries: one for each child
  std::int32_t size = 0;                  ///< fixed_size_binary: bytes; fixed_size_list: elements
  std::int32_t precision = 0;             ///< decimals
  std::int32_t scale = 0;                 ///< decimals
  TimeUnit unit{};                        ///< time32, time64, timestamp, duration
  std::string timezone{};                 ///< timestamp
  std::vector<std::int8_t> type_codes{};  ///< unions: one for each field
  TypeId index = TypeId::int32;           ///< dictionary
  bool ordered = false;                   ///< dictionary: ordered; map: keys sorted
  std::string extension_name{};           ///< any type that stores an Arrow extension type
  std::string extension_metadata{};

  bool operator==(TypeParameters const&) const = default;
};

inline bool Type::operator==(Type const& other) const {
  return id_ == other.id_ &&
         (parameters_ == other.parameters_ || parameters() == other.parameters());
}

}  // namespace steppe
