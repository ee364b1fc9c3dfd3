#include "exec/staging.hpp"

#include <utility>

#include "exec/cpu/launch.hpp"
#include "exec/spares.hpp"

namespace steppe::exec {
namespace {

/// What one thread copies at a time.
constexpr int64_t most_part_bytes = tuned(64 << 10, 1000);

struct CopyParts {
  struct Scratch {};

  HostPart const* parts;
  std::byte* block;
  Direction direction;

  void operator()(SerialTeam /*team*/, int64_t i, Scratch& /*scratch*/) const {
    auto const [address, offset, bytes] = parts[i];
    if (direction == Direction::to_device) {
      memcpy(block + offset, address, bytes);
    } else {
      memcpy(address, block + offset, bytes);
    }
  }
};

}  // namespace

Staging::Staging(Call const& call, Direction direction)
    : call_(call),
      direction_(direction),
      ring_(Spares<Ring>::on(call.device())
                .take([](Ring /*any*/) { return true; },
                      [&] {
                        std::byte* const blocks =
                            call.driver().allocate_pinned(block_count * block_bytes);
                        return Ring{call.driver().make_stream(), blocks};
                      })) {}

Staging::~Staging() {
  try {
    if (!is_finished_) call_.driver().synchronize(ring_.stream);
    Spares<Ring>::on(call_.device()).give_back(ring_);
  } catch (DeviceError const&) {  // NOLINT(bugprone-empty-catch)
    // The device has failed, and its ring is not reused.
  }
}

void Staging::follow_call() {
  call_.driver().await(ring_.stream, call_.driver().record(call_.stream()).get());
}

void Staging::move(Buffer const& buffer, std::span<HostPart const> parts) {
  for (int64_t begin = 0; begin < buffer.size(); begin += block_bytes) {
    int64_t const end = lesser(begin + block_bytes, buffer.size());
    int const number = std::exchange(next_, (next_ + 1) % block_count);
    settle(number);
    Block& block = blocks_.at(number);
    for (; !parts.empty() && parts.front().offset < end; parts = parts.subspan(1)) {
      auto const [address, offset, bytes] = parts.front();
      int64_t const stop = lesser(offset + bytes, end);
      for (int64_t at = greater(offset, begin); at < stop; at += most_part_bytes)
        block.parts.push_back(
            {address + (at - offset), at - begin, lesser(stop - at, most_part_bytes)});
      if (offset + bytes > end) break;
    }

    block.buffer = buffer;
    std::byte* const pinned = ring_.blocks + number * block_bytes;
    std::byte* const on_device = writable(buffer) + begin;
    bool const is_upload = direction_ == Direction::to_device;
    if (is_upload) copy_parts(number);
    call_.count_copy();
    call_.driver().copy(is_upload ? on_device : pinned, is_upload ? pinned : on_device, end - begin,
                        direction_, ring_.stream);
    block.copied = call_.driver().record(ring_.stream);
  }
}

void Staging::finish() {
  call_.count_wait();
  for (int i = 0; i < block_count; ++i) settle((next_ + i) % block_count);
  is_finished_ = true;
}

void Staging::settle(int number) {
  Block& block = blocks_.at(number);
  if (!block.copied) return;
  call_.driver().wait_for(block.copied);
  if (direction_ == Direction::to_host) copy_parts(number);
  block = {};
}

void Staging::copy_parts(int number) const {
  std::vector<HostPart> const& parts = blocks_.at(number).parts;
  if (parts.empty()) return;
  cpu::launch(std::ssize(parts), parts.back().offset + parts.back().bytes,
              CopyParts{parts.data(), ring_.blocks + number * block_bytes, direction_});
}

}  // namespace steppe::exec
