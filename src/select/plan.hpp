// Flattens columns of any type into domains and leaves, and builds the results back from them.
// engine.hpp explains the terms.
#pragma once

#include <vector>

#include "select/work.hpp"

namespace steppe::select {

struct ByMask;

/// A column whose rows are chosen together.
struct Root {
  Column const* column;
  /// Whether a result row may have no source, and so be null.
  bool may_miss;
  /// A table's rows are never null themselves: a missing one is a null in each column.
  bool is_table = false;
  /// Whether `assemble` gets a mask, from which run-end columns in the root's domain take their
  /// rows.
  bool masks_runs = false;
};

class Plan {
 public:
  struct Domain {
    Path path;
    bool may_miss;
    int32_t presence = -1;   ///< the output that all its columns without validity share
    int32_t positions = -1;  ///< the output that all its run-end columns and dense unions share
    bool masks_runs = false;
    int64_t size = 0;  ///< elements in the result
  };

  struct Output {
    Leaf leaf;
    int32_t domain;
    int32_t inner = -1;  ///< the domain that offsets point into
  };

  /// The first domains are those of `roots`, in order.
  Plan(exec::Call& call, std::span<Root const> roots);

  [[nodiscard]] int root_count() const { return root_count_; }
  [[nodiscard]] std::span<Domain> domains() { return domains_; }
  [[nodiscard]] std::span<Step const> steps() const { return steps_; }
  [[nodiscard]] std::span<Output const> outputs() const { return outputs_; }

  /// Once every domain has its size: gives each leaf its `to`.
  void allocate(bool may_widen);

  /// The width of `offsets` in the result.
  [[nodiscard]] int result_width(Output const& offsets) const;

  /// The result for each root. The kernels that fill them may still be running.
  std::vector<Column> assemble(bool may_widen, ByMask const* mask = nullptr);

 private:
  /// A column at any depth, and the outputs that hold its result.
  struct Node {
    Column const* column;
    int64_t skipped_rows;
    int32_t domain;
    int32_t validity = -1;
    int32_t offsets = -1;
    int32_t values = -1;
  };

  void describe(Column const& column, int64_t skipped_rows, int domain, bool is_table = false);
  void describe_children(Column const& column, int64_t skipped_rows, int domain);
  int add_domain(int parent, Step step);
  int add_output(int domain, Leaf leaf);
  int add_bits(int domain, Bitmap bits);
  int add_values(int domain, Buffer const& buffer, int64_t first_row, int width, uint8_t fill = 0);
  int positions_of(int domain);
  int add_offsets(int domain, Column const& column, int64_t skipped_rows);

  void allocate_positions();

  /// Walks the nodes and the selected encoded columns in the order of `describe`.
  struct Assembly {
    Node const* node;
    Column* encoded;
    bool may_widen;
  };
  Column assemble(Assembly& assembly);

  exec::Call& call_;
  int root_count_;
  std::vector<Domain> domains_;
  std::vector<Step> steps_;
  std::vector<Output> outputs_;
  std::vector<Node> nodes_;
  std::vector<std::size_t> listing_nodes_;
  std::vector<std::size_t> encoded_nodes_;
  std::vector<Buffer> buffers_;
};

}  // namespace steppe::select
