// Concatenation walks the type and, at each node, tells a Splicer how the node's buffers are made
// of the pieces' buffers. Beneath offsets it cannot go on until it knows which elements each piece
// covers, so all such nodes at one depth stop there and ask together.
//
// Cost: a launch and a wait for each depth of offsets, then one launch that writes everything.
// Differing dictionaries add a wait, a `gather` and a launch, however many there are.
#include "select/concatenate.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "select/extents.hpp"
#include "select/sharing.hpp"
#include "select/splicer.hpp"
#include "select/widening.hpp"
#include "steppe/select.hpp"

namespace steppe::select {
namespace {

using Extents = std::span<Extent const>;

/// The result, or a child of it at any depth, in the making.
struct Node {
  std::vector<Rows> pieces;
  /// Its buffers are set when the splicer runs, and its children by `finish`.
  ColumnData result;
  std::vector<Node*> children{};
  /// Dictionaries before they are merged, which may be any size.
  bool is_interim = false;
};

std::size_t count_buffers(Type const& type) {
  std::size_t count = type.offset_width() > 0 ? 3 : 2;
  for (Field const& field : type.fields()) count += count_buffers(field.type);
  return count;
}

class Concatenation {
 public:
  Concatenation(exec::Call& call, bool may_widen, OrderConflict on_conflict = OrderConflict::raise)
      : call_(call), may_widen_(may_widen), on_conflict_(on_conflict) {}

  Column run(Type const& type, std::span<Column const> columns) {
    splicer_.reserve((columns.size() + 1) * count_buffers(type));
    std::vector<Rows> pieces;
    pieces.reserve(columns.size());
    for (Column const& column : columns) {
      read_column(call_, column);
      pieces.push_back(Rows::all_of(column));
    }
    Node& root = add_node(type, std::move(pieces));
    plan(root);
    while (!unmeasured_.empty()) plan_next_depth();
    splicer_.run(call_);
    if (!unmerged_.empty()) merge();
    return finish(root);
  }

 private:
  /// A dictionary node whose indices wait for the merged dictionary.
  struct Unmerged {
    Node* node;
    DistinctChildren dictionaries;
  };

  Node& add_node(Type const& type, std::vector<Rows> pieces) {
    ColumnData result{.type = type, .device = call_.device(), .null_count = 0};
    for (Rows const& piece : pieces) {
      result.row_count += piece.count;
      if (result.row_count > Column::max_rows) {
        call_.fail<OverflowError>("the result has more than ", Column::max_rows, " rows");
      }
    }
    return nodes_.emplace_back(Node{std::move(pieces), std::move(result)});
  }

  void plan_child(Node& node, std::size_t field, std::vector<Rows> pieces) {
    node.children.push_back(&add_node(node.result.type.fields()[field].type, std::move(pieces)));
    plan(*node.children.back());
  }

  /// Plans a child of `node`, of which piece `i` covers `extent_of(i)`.
  template <std::invocable<std::size_t> ExtentOf>
  void plan_child(Node& node, std::size_t field, ExtentOf extent_of) {
    std::vector<Rows> pieces;
    pieces.reserve(node.pieces.size());
    for (Rows const& piece : node.pieces) {
      Extent const extent = extent_of(pieces.size());
      pieces.push_back({&piece.column->data().children[field], extent.begin, extent.size()});
    }
    plan_child(node, field, std::move(pieces));
  }

  void plan(Node& node) {
    plan_validity(node);
    switch (node.result.type.layout()) {
      case Layout::null:
        node.result.null_count = node.result.row_count;
        return;
      case Layout::bits:
        return plan_bits(node);
      case Layout::fixed:
        return plan_values(node);
      case Layout::views:
        return plan_views(node);
      case Layout::dictionary:
        return plan_dictionary(node);
      case Layout::sparse_union:
        plan_values(node);
        return plan_aligned_children(node, 1);
      case Layout::struct_:
        return plan_aligned_children(node, 1);
      case Layout::fixed_list:
        return plan_aligned_children(node, node.result.type.parameters().size);
      case Layout::list_view:
        if (plan_shared_list_views(node)) return;
        [[fallthrough]];
      case Layout::bytes:
      case Layout::list:
      case Layout::dense_union:
      case Layout::run_end:
        return unmeasured_.push_back(&node);
    }
  }

  void plan_next_depth() {
    std::vector<Node*> const nodes = std::exchange(unmeasured_, {});
    std::vector<Rows> ranges;
    for (Node const* node : nodes)
      ranges.insert(ranges.end(), node->pieces.begin(), node->pieces.end());
    std::vector<Extent> const found = find_extents(call_, ranges);

    std::span<Extent const> rest = found;
    for (Node* node : nodes) {
      Type const& type = node->result.type;
      Extents const extents = rest.first(node->pieces.size() * extents_for(type));
      rest = rest.subspan(extents.size());
      if (type.layout() == Layout::dense_union) {
        plan_dense_union(*node, extents);
      } else if (type.layout() == Layout::run_end) {
        plan_runs(*node, extents);
      } else {
        plan_elements(*node, extents);
      }
    }
  }

  void plan_validity(Node& node) {
    auto const may_have_nulls = [](Rows const& piece) {
      return piece.count > 0 && piece.column->may_have_nulls();
    };
    if (std::ranges::none_of(node.pieces, may_have_nulls)) return;
    bool is_counted = true;
    splicer_.start(node.result.validity, 1);
    for (auto const& [column, first, count] : node.pieces) {
      splicer_.append_bits(Bitmap::validity_of(*column, first), count);
      int64_t const nulls = column->known_null_count();
      is_counted &= nulls == 0 || (nulls > 0 && count == column->row_count());
      node.result.null_count += nulls;
    }
    if (!is_counted) node.result.null_count = ColumnData::unknown;
  }

  void plan_bits(Node& node) {
    splicer_.start(node.result.values, 1);
    for (auto const& [column, first, count] : node.pieces) {
      ColumnData const& data = column->data();
      splicer_.append_bits(Bitmap::of(data.values, data.row_offset + first), count);
    }
  }

  void plan_values(Node& node) {
    splicer_.start(node.result.values, 8);
    for (Rows const& piece : node.pieces) {
      splicer_.append_bytes(piece.values().data, piece.count * node.result.type.byte_width());
    }
  }

  /// The result takes over the data buffers of all pieces; those that several share, only once.
  void plan_views(Node& node) {
    std::vector<Buffer>& buffers = node.result.view_data;
    Identities identities;
    std::vector<int64_t> first_buffers;
    splicer_.start(node.result.values, 128);
    for (Rows const& piece : node.pieces) {
      std::vector<Buffer> const& own = piece.column->data().view_data;
      std::size_t const number = identities.number(own);
      if (number == first_buffers.size()) {
        first_buffers.push_back(std::ssize(buffers));
        buffers.insert(buffers.end(), own.begin(), own.end());
      }
      splicer_.append_views(piece.values().data, piece.count, first_buffers[number]);
    }
  }

  void plan_aligned_children(Node& node, int64_t rows_a_row) {
    for (std::size_t field = 0; field < node.result.type.fields().size(); ++field) {
      plan_child(node, field, [&](std::size_t i) {
        auto const& [column, first, count] = node.pieces[i];
        int64_t const begin = (column->data().row_offset + first) * rows_a_row;
        return Extent{begin, begin + count * rows_a_row};
      });
    }
  }

  /// Binary, strings, lists and list views.
  void plan_elements(Node& node, Extents extents) {
    ColumnData& result = node.result;
    int64_t element_count = 0;
    for (Extent const& extent : extents) element_count += extent.size();
    result.type = fit_to_elements(call_, result.type, element_count, may_widen_ || node.is_interim);

    bool const is_list_view = result.type.layout() == Layout::list_view;
    splicer_.start(result.offsets, 8 * result.type.offset_width());
    if (!is_list_view) splicer_.append_zero();
    for (int64_t i = 0, before = 0; auto const& [column, first, count] : node.pieces) {
      Extent const extent = extents[i++];
      if (is_list_view) {
        // An empty row may point outside the extent.
        splicer_.append_recoded(Integers::offsets_of(*column, first), count,
                                {before - extent.begin, before, before + extent.size()});
      } else {
        splicer_.append_offsets(Integers::offsets_of(*column, first + 1), count,
                                before - extent.begin);
      }
      before += extent.size();
    }
    if (is_list_view) plan_sizes(node);

    if (result.type.layout() != Layout::bytes) {
      return plan_child(node, 0, [&](std::size_t i) { return extents[i]; });
    }
    splicer_.start(result.values, 8);
    for (std::size_t i = 0; i < extents.size(); ++i) {
      splicer_.append_bytes(node.pieces[i].column->data().values.data() + extents[i].begin,
                            extents[i].size());
    }
  }

  void plan_sizes(Node& node) {
    splicer_.start(node.result.values, 8 * node.result.type.byte_width());
    for (Rows const& piece : node.pieces) splicer_.append_offsets(piece.values(), piece.count, 0);
  }

  /// Selections from one column of list views each refer to all of its child, which they share.
  bool plan_shared_list_views(Node& node) {
    if (node.pieces.size() == 1) return false;
    DistinctChildren const distinct(node.pieces);
    if (distinct.children.size() > 1) return false;
    node.result.children = {*distinct.children[0].column};
    splicer_.start(node.result.offsets, 8 * node.result.type.offset_width());
    for (auto const& [column, first, count] : node.pieces) {
      splicer_.append_offsets(Integers::offsets_of(*column, first), count, 0);
    }
    plan_sizes(node);
    return true;
  }

  void plan_dense_union(Node& node, Extents extents) {
    plan_values(node);
    auto const& codes = node.result.type.parameters().type_codes;
    if (codes.empty()) return;
    std::vector<int64_t> rows_before(codes.size());
    std::vector<int64_t> shift_for_code(std::ranges::max(codes) + 1);
    splicer_.start(node.result.offsets, 32);
    for (std::size_t next = 0; Rows const& piece : node.pieces) {
      for (std::size_t field = 0; field < codes.size(); ++field) {
        Extent const extent = extents[next++];
        shift_for_code[codes[field]] = rows_before[field] - extent.begin;
        rows_before[field] += extent.size();
      }
      splicer_.append_union_offsets(Integers::offsets_of(*piece.column, piece.first),
                                    static_cast<int8_t const*>(piece.values().data), piece.count,
                                    splicer_.add_table(shift_for_code));
    }
    fit_to_elements(call_, node.result.type, std::ranges::max(rows_before), may_widen_);
    for (std::size_t field = 0; field < codes.size(); ++field) {
      plan_child(node, field, [&](std::size_t i) { return extents[i * codes.size() + field]; });
    }
  }

  void plan_runs(Node& node, Extents extents) {
    Type const end_type = fit_to_integer(call_, node.result.type.fields()[0].type.id(),
                                         node.result.row_count, may_widen_, "run ends");
    Node& ends = add_node(end_type, {});
    node.children.push_back(&ends);
    splicer_.start(ends.result.values, 8 * end_type.byte_width());
    for (int64_t i = 0, before = 0; auto const& [column, first, count] : node.pieces) {
      Extent const runs = extents[i++];
      ColumnData const& data = column->data();
      // The last run may reach beyond the piece.
      splicer_.append_recoded(Rows{data.children.data(), runs.begin, runs.size()}.values(),
                              runs.size(),
                              {.shift = before - data.row_offset - first, .most = before + count});
      before += count;
      ends.result.row_count += runs.size();
    }
    plan_child(node, 1, [&](std::size_t i) { return extents[i]; });
  }

  void plan_dictionary(Node& node) {
    DistinctChildren dictionaries(node.pieces);
    Type const& type = node.result.type;
    if (dictionaries.children.size() == 1) {
      node.result.children = {*dictionaries.children[0].column};
      return plan_indices(node, dictionaries, node.result.children[0].row_count());
    }
    plan_child(node, 0, dictionaries.children);
    if (is_mergeable(type.fields()[0].type)) {
      node.children[0]->is_interim = true;
      return unmerged_.push_back({&node, std::move(dictionaries)});
    }
    if (type.parameters().ordered && on_conflict_ == OrderConflict::raise) {
      call_.fail<ValueError>(
          "pieces of ", type.to_string(),
          " must share one dictionary, as nested values cannot be put in one order");
    }
    plan_indices(node, dictionaries, node.children[0]->result.row_count);
  }

  /// Moves each index to its place among the joined dictionaries, and then through `table`.
  void plan_indices(Node& node, DistinctChildren const& dictionaries, int64_t value_count,
                    int64_t table = Recoding::no_table) {
    Type& type = node.result.type;
    bool const is_shared = dictionaries.children.size() == 1;
    if (!is_shared) {
      TypeParameters parameters = type.parameters();
      parameters.index = fit_to_integer(call_, parameters.index, value_count - 1, may_widen_,
                                        "dictionary indices");
      type = Type(type.id(), std::move(parameters));
    }
    splicer_.start(node.result.values, 8 * type.byte_width());
    for (std::size_t i = 0; Rows const& piece : node.pieces) {
      if (is_shared) {
        splicer_.append_offsets(piece.values(), piece.count, 0);
      } else {
        splicer_.append_recoded(
            piece.values(), piece.count,
            {dictionaries.start_for_piece[i++], 0, dictionaries.row_count - 1, table});
      }
    }
  }

  /// Once the differing dictionaries have been joined: merges them, and writes the indices.
  void merge() {
    std::vector<JoinedDictionaries> joined;
    joined.reserve(unmerged_.size());
    for (auto const& [node, dictionaries] : unmerged_) {
      joined.push_back({finish(*node->children[0]), dictionaries.starts,
                        node->result.type.parameters().ordered});
    }
    splicer_ = {};
    for (std::size_t i = 0;
         auto& [values, new_rows] : merge_dictionaries(call_, joined, on_conflict_)) {
      auto const& [node, dictionaries] = unmerged_[i++];
      // Without their duplicates, the values may fit the offsets that they had outgrown.
      if (Type const& type = node->result.type.fields()[0].type; values.type().id() != type.id()) {
        values = Concatenation(call_, may_widen_).run(type, {&values, 1});
      }
      node->children.clear();
      node->result.children = {values};
      plan_indices(*node, dictionaries, values.row_count(), splicer_.add_table(new_rows));
    }
    splicer_.run(call_);
  }

  static Column finish(Node& node) {
    ColumnData& result = node.result;
    for (Node* child : node.children) result.children.push_back(finish(*child));
    result.type = fit_to_children(result.type, result.children);
    return Column::unchecked(std::move(result));
  }

  exec::Call& call_;
  bool may_widen_;
  OrderConflict on_conflict_;
  Splicer splicer_;
  std::deque<Node> nodes_;
  std::vector<Node*> unmeasured_;
  std::vector<Unmerged> unmerged_;
};

}  // namespace

Column concatenate(exec::Call& call, std::span<Column const> pieces, bool may_widen,
                   OrderConflict on_conflict) {
  if (pieces.size() == 1) return pieces[0];
  Type type = pieces[0].type();
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    if (pieces[i].device() != call.device())
      call.expect_device("piece " + std::to_string(i), pieces[i].device());
    if (pieces[i].type() != type) type = common_type(call, type, pieces[i].type(), i);
  }
  return Concatenation(call, may_widen, on_conflict).run(type, pieces);
}

Column compact(exec::Call& call, Column const& column) {
  return Concatenation(call, false).run(column.type(), {&column, 1});
}

}  // namespace steppe::select

namespace steppe {

Column concatenate(std::span<Column const> columns, ConcatenateOptions options,
                   Context const& context) {
  if (columns.empty()) throw ValueError("concatenate: there must be at least one piece");
  exec::Call call("concatenate", context, columns.front().device());
  return select::concatenate(call, columns, options.widen);
}

Table concatenate(std::span<Table const> tables, ConcatenateOptions options,
                  Context const& context) {
  std::vector<Column> pieces;
  pieces.reserve(tables.size());
  for (Table const& table : tables) pieces.push_back(table.rows());
  Column const rows = concatenate(pieces, options, context);
  return tables.front().with_rows(rows);
}

}  // namespace steppe
