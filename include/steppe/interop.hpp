// Moving data between devices, and sharing it with other libraries through Arrow and DLPack.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "steppe/abi/arrow.hpp"
#include "steppe/column.hpp"
#include "steppe/context.hpp"
#include "steppe/table.hpp"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace steppe {

// Between devices

/// The same rows on `device`: the input itself if it is there, else a finished copy. A slice moves
/// about its own bytes and its dictionaries, and a buffer that columns share moves once.
/// `context` is that of the GPU that the data goes to, or else comes from.
Column to_device(Column const& column, Device device = default_device(),
                 Context const& context = {});
Table to_device(Table const& table, Device device = default_device(), Context const& context = {});

/// The chunks of one column, joined on `device` as `from_arrow` joins them. That spares the host a
/// copy, and for a moment takes twice their size on the device, if it has that to give.
Column to_device(std::span<Column const> chunks, Device device = default_device(),
                 Context const& context = {});

/// About the bytes that a move of `column` carries. On a GPU this may launch and wait.
std::int64_t byte_count(Column const& column, Context const& context = {});

/// `to_device` for the CPU.
Column to_host(Column const& column, Context const& context = {});
Table to_host(Table const& table, Context const& context = {});

/// A device as both Arrow and DLPack number it.
struct DeviceCode {
  std::int32_t type;
  std::int32_t id;

  static DeviceCode of(Device device);

  /// Pinned memory is on the CPU and managed memory on its GPU. Throws ValueError for a kind of
  /// device that Steppe has no back end for.
  [[nodiscard]] Device device() const;
};

// Arrow

/// What one Arrow array and its schema hold: a column with a name and metadata. A table travels as
/// a struct column that is not nullable.
class NamedColumn {
 public:
  /// With an empty name.
  NamedColumn(Column column);
  NamedColumn(Table const& table);

  /// With the name, nullability and metadata of `field`.
  NamedColumn(Column column, Field field);

  [[nodiscard]] Column const& rows() const { return rows_; }

  /// Other rows under this name and metadata.
  [[nodiscard]] NamedColumn with_rows(Column rows) const;

  /// It has the type of the rows, and is nullable whenever they may be null.
  [[nodiscard]] Field field() const;

  /// Throws as the constructor of Table does.
  [[nodiscard]] Table table() const;

 private:
  Column rows_;
  std::shared_ptr<Field const> field_;
};

/// Each `from_arrow` takes over the structs it is given, even when it throws. It shares the
/// producer's buffers, and releases them once the last column and kernel that use them are gone.
/// An unknown type throws TypeError, and structs that do not fit their type ValueError. Apart from
/// the first and last offset, the contents of buffers are taken on trust.
///
///     Table const table = from_arrow(&schema, &array).table();
Field from_arrow(ArrowSchema* schema);
NamedColumn from_arrow(ArrowSchema* schema, ArrowArray* array, Context const& context = {});

/// Later work waits for the array's `sync_event`.
NamedColumn from_arrow(ArrowSchema* schema, ArrowDeviceArray* array, Context const& context = {});

/// Reads the stream to its end. One chunk is shared; several are joined by `concatenate`.
NamedColumn from_arrow(ArrowArrayStream* stream, Context const& context = {});
NamedColumn from_arrow(ArrowDeviceArrayStream* stream, Context const& context = {});

/// Reads a stream a chunk at a time, for input that is larger than memory. It takes the stream
/// over.
///
///     ChunkReader reader(&stream);
///     while (auto const chunk = reader.next()) aggregator.add(to_device(chunk->table()));
class ChunkReader {
 public:
  explicit ChunkReader(ArrowArrayStream* stream, Context context = {});
  explicit ChunkReader(ArrowDeviceArrayStream* stream, Context context = {});

  /// Shares the next chunk, or gives nothing at the end. A stream with no chunks has an empty one.
  std::optional<NamedColumn> next();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Each `to_arrow` fills structs that the caller must release, and leaves them alone if it throws.
/// Null counts are exact, and a stream has one chunk.
void to_arrow(Field const& field, ArrowSchema* schema);

/// These two share data that is on the CPU, and copy any other to it.
void to_arrow(NamedColumn const& data, ArrowSchema* schema, ArrowArray* array,
              Context const& context = {});
void to_arrow(NamedColumn const& data, ArrowArrayStream* stream, Context const& context = {});

/// These two share the data where it is. From a GPU, the consumer must wait for `sync_event`, and
/// the release waits for the whole device, since the consumer names no stream.
void to_arrow(NamedColumn const& data, ArrowSchema* schema, ArrowDeviceArray* array,
              Context const& context = {});
void to_arrow(NamedColumn const& data, ArrowDeviceArrayStream* stream, Context const& context = {});

// DLPack

/// What a tensor of booleans, which has a byte for each, becomes.
enum class Booleans : std::uint8_t {
  bits,   ///< a boolean column, by a copy
  bytes,  ///< a uint8 column, which serves as a mask, with no copy
};

/// Takes over `tensor`, even when it throws, and shares its memory; one with a stride is copied.
/// It must be ready for work on the context's stream. Throws ValueError unless it has one
/// dimension, and TypeError unless it holds integers, IEEE floats or booleans.
Column from_dlpack(DLManagedTensorVersioned* tensor, Booleans booleans = Booleans::bits,
                   Context const& context = {});
Column from_dlpack(DLManagedTensor* tensor, Booleans booleans = Booleans::bits,
                   Context const& context = {});

struct TensorOptions {
  static constexpr Stream legacy_stream{1};

  /// The consumer's stream, which is made to wait for the data; with none, nothing waits. Only the
  /// legacy stream is sure to outlive the tensor, so with any other its deleter waits for the
  /// device.
  std::optional<Stream> stream = legacy_stream;
  /// Asks for memory that the consumer may write to.
  bool copy = false;
};

/// A read-only tensor that shares the values of `column`; booleans are copied to a byte each. The
/// caller must call its deleter. Throws TypeError unless the column holds integers, floats or
/// booleans, and ValueError if it has nulls.
DLManagedTensorVersioned* to_dlpack(Column const& column, TensorOptions options = {},
                                    Context const& context = {});

/// For consumers from before DLPack 1.0, whose tensors cannot be marked read-only.
DLManagedTensor* to_unversioned_dlpack(Column const& column, TensorOptions options = {},
                                       Context const& context = {});

}  // namespace steppe
