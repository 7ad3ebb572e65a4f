// The order of the program's streams and events, and what the host has waited for.
//
// The host's own locks cannot be seen, so what one thread has waited for counts for all.
#pragma once

#include <list>
#include <map>

#include "work.hpp"

namespace synclab::races {

bool includes(const VectorClock& clock, const VectorClock& other);

struct Stream {
  StreamKind kind;
  int device;
  std::uint32_t number;
  VectorClock clock{};        // Of its last work.
  std::vector<Lane> lanes{};  // Its own, and those of the branches of its graphs.
  bool is_destroyed = false;
};

class Streams {
 public:
  using Handle = std::pair<std::uintptr_t, std::int64_t>;  // A default stream has a second part.

  [[nodiscard]] Stream* find(Handle handle);
  Stream& add(Handle handle, StreamKind kind, int device);
  void destroy(Handle handle);

  // Puts the stream behind the host, and behind the streams that it is linked to.
  void catch_up(Stream& stream) const { stream.clock = ahead_in(stream); }
  // The next work on one of the stream's lanes, after `clock`, which comes to include it.
  Work next_on(Stream& stream, std::size_t branch, VectorClock& clock);
  Work next_in(Stream& stream);
  Work next_on_host();
  Serial next_serial() { return ++serial_; }
  [[nodiscard]] Serial serial() const { return serial_; }

  // What a wait for it would be for. A negative device is all of them.
  [[nodiscard]] VectorClock pending(const Stream& stream) const;
  [[nodiscard]] VectorClock pending(int device) const;

  // Whether its next work would come after all other.
  [[nodiscard]] bool is_alone(const Stream& stream) const {
    return includes(ahead_in(stream), pending(-1));
  }

  struct Event {
    VectorClock clock;
    std::uint32_t stream = 0;
  };
  std::map<const void*, Event> events;

  // Returns whether any of it was news.
  bool learn(const VectorClock& clock);
  [[nodiscard]] const VectorClock& host() const { return host_; }

 private:
  [[nodiscard]] VectorClock ahead_in(const Stream& stream) const;

  std::list<Stream> streams_;
  std::map<Handle, Stream*> by_handle_;
  std::vector<Lane> spare_;  // Of streams that are gone, and that the host has waited for.
  VectorClock host_;
  Lane lanes_ = kHost;
  std::uint32_t numbers_ = 0;
  Serial serial_ = 0;
};

}  // namespace synclab::races
