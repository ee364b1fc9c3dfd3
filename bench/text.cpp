#include "text.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "steppe/interop.hpp"

namespace bench {
namespace {

using steppe::Buffer;
using steppe::ColumnData;
using steppe::Context;

constexpr int64_t sweep_bytes = 100 * million;
constexpr int64_t checked_bytes = 256 << 10;

/// `text` must outlive the column.
Column rows_of(std::string_view text, std::vector<int32_t> offsets) {
  return Column({.type = TypeId::string,
                 .row_count = std::ssize(offsets) - 1,
                 .offsets = buffer_of(std::move(offsets)),
                 .values = Context::default_for({}).adopt(text.data(), std::ssize(text), nullptr)});
}

/// The whole characters among the first `sweep_bytes` of a longer text.
std::string_view head(std::string_view text) {
  int64_t size = sweep_bytes;
  while ((text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

/// `sample` over and over, in 32-byte rows or others.
Column tiled(std::string const& sample, int mean = 32) {
  if (sample.empty()) throw std::runtime_error("a sample of text is empty");
  std::string text = sample;
  while (std::ssize(text) <= sweep_bytes) text += text;
  ColumnData data = cut(head(text), mean).data();
  data.values = Context::default_for({}).copy_from_host(std::as_bytes(std::span(head(text))));
  return Column(std::move(data));
}

/// 32-byte rows of prose, of which a random half are null: over their text, or in empty rows of
/// their own.
Column half_null(bool hides_text) {
  std::string_view const text = head(prose());
  std::vector<int32_t> const ends = inputs::row_offsets(text, 32);
  inputs::Random random(4);
  std::vector<int32_t> offsets{0};
  std::vector<std::int8_t> is_valid;
  for (std::size_t taken = 0; taken + 1 < ends.size();) {
    is_valid.push_back(random.chance(0.5) ? 1 : 0);
    if (hides_text || is_valid.back() != 0) ++taken;
    offsets.push_back(ends[taken]);
  }
  ColumnData data = rows_of(text, std::move(offsets)).data();
  data.validity = mask_of(is_valid).data().values;
  data.null_count = std::ranges::count(is_valid, 0);
  return Column(std::move(data));
}

void add_real_text(std::vector<Shape>& shapes, std::string const& language, Script script) {
  char const* const folder = std::getenv("STEPPE_TEXT");
  auto const path =
      std::filesystem::path(folder != nullptr ? folder : "../shared/text") / (language + ".txt");
  if (!exists(path)) return;
  shapes.push_back({language + "_32B", script, [=] {
                      std::ostringstream text;
                      text << std::ifstream(path).rdbuf();
                      return tiled(text.str());
                    }});
}

/// Compares stretches of rows, spread over the result, with what the CPU gives for those alone.
void check_rows(TextFunction const& function, Script script, Inputs const& in,
                Table const& result) {
  int64_t const count = in[0].row_count();
  if (result.row_count() != count) throw std::runtime_error("wrong row count");
  int64_t const stretch = std::clamp<int64_t>(count * checked_bytes / bytes_of(in[0]), 1, count);
  for (int64_t const first : std::set{int64_t{0}, (count - stretch) / 3, count - stretch}) {
    Inputs some;
    for (Column const& column : in) some.push_back(steppe::to_host(column.slice(first, stretch)));
    Table const expected = function.run(some, script, {});
    Table const actual = steppe::to_host(result.slice(first, stretch));
    // A few rows may split into fewer columns than all do.
    for (steppe::Field const& field : expected.fields()) {
      Column const& a = actual[field.name];
      Column const& b = expected[field.name];
      for (int64_t i = 0; i < stretch; ++i) {
        if (same_row(a, i, b, i)) continue;
        throw std::runtime_error("wrong result in row " + std::to_string(first + i));
      }
    }
  }
}

void collect_buffers(Column const& column, std::vector<Buffer>& buffers) {
  ColumnData const& data = column.data();
  buffers.insert(buffers.end(), {data.validity, data.offsets, data.values});
  for (Column const& child : data.children) collect_buffers(child, buffers);
}

/// The inputs, and the buffers of the result that are not theirs.
int64_t traffic(TextFunction const& function, Inputs const& in, Table const& result) {
  std::vector<Buffer> buffers;
  for (Column const& column : in) collect_buffers(column, buffers);
  collect_buffers(result.rows(), buffers);
  std::set<std::byte const*> counted;
  int64_t bytes = 0;
  for (Buffer const& buffer : buffers) {
    if (counted.insert(buffer.data()).second) bytes += buffer.size();
  }
  if (!function.bytes_a_row) return bytes;
  int64_t const unread = in[0].data().values.size() - *function.bytes_a_row * in[0].row_count();
  return bytes - std::max<int64_t>(unread, 0);
}

}  // namespace

Column cut(std::string_view text, int mean, int outliers) {
  return rows_of(text, inputs::row_offsets(text, mean, outliers));
}

std::vector<Shape> const& libcudf_shapes() {
  auto const shape = [](char const* name, int mean, int outliers = 0) {
    return Shape{name, Script::english, [=] { return cut(prose(), mean, outliers); }};
  };
  static std::vector const shapes{shape("32B", 32), shape("256B", 256), shape("8KiB", 8192),
                                  shape("1MiB", 1 << 20), shape("outliers", 32, 8)};
  return shapes;
}

std::vector<Shape> const& sweep_shapes() {
  static std::vector<Shape> const shapes = [] {
    auto const one_row = [] {
      std::string_view const text = head(prose());
      return rows_of(text, {0, static_cast<int32_t>(text.size())});
    };
    std::vector<Shape> all{
        {"english_32B", Script::english, [] { return cut(head(prose()), 32); }},
        {"english_8B", Script::english, [] { return cut(head(prose()), 8); }},
        {"one_row", Script::english, one_row},
        {"half_null", Script::english, [] { return half_null(false); }},
        {"half_null_over_text", Script::english, [] { return half_null(true); }},
        {"one_letter_32B", Script::one_letter, [] { return tiled("a"); }},
        {"one_letter_1MiB", Script::one_letter, [] { return tiled("a", 1 << 20); }}};
    add_real_text(all, "russian", Script::russian);
    add_real_text(all, "chinese", Script::chinese);
    return all;
  }();
  return shapes;
}

void add_text_cases(std::vector<Case>& cases, std::string const& prefix,
                    TextFunction const& function, std::vector<Shape> const& shapes) {
  for (Shape const& shape : shapes) {
    auto const prepare = [=](Context const& context) -> Prepared {
      Column const& text =
          remembered("text " + shape.name, 0, [&] { return place(shape.make(), context); });
      Script const script = shape.script;
      Inputs const in = function.derive ? function.derive(text, script, context) : Inputs{text};
      return {[=] { return function.run(in, script, context); },
              [=](Table const& result) {
                function.check ? function.check(in, result)
                               : check_rows(function, script, in, result);
              },
              [=](Table const& result) { return traffic(function, in, result); }};
    };
    cases.push_back({prefix + function.name, shape.name, prepare});
  }
}

}  // namespace bench
