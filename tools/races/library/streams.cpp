#include "streams.hpp"

namespace synclab::races {

bool includes(const VectorClock& clock, const VectorClock& other) {
  for (Lane lane = 0; lane < other.actors(); ++lane) {
    if (clock.of(lane).seen < other.of(lane).seen) {
      return false;
    }
  }
  return true;
}

Stream* Streams::find(Handle handle) {
  const auto found = by_handle_.find(handle);
  return found != by_handle_.end() ? found->second : nullptr;
}

Stream& Streams::add(Handle handle, StreamKind kind, int device) {
  if (Stream* known = find(handle)) {
    return *known;
  }
  streams_.remove_if([&](const Stream& stream) {
    const bool is_over = stream.is_destroyed && includes(host_, stream.clock);
    if (is_over) {
      spare_.insert(spare_.end(), stream.lanes.begin(), stream.lanes.end());
    }
    return is_over;
  });
  streams_.push_back({kind, device, ++numbers_});
  return *(by_handle_[handle] = &streams_.back());
}

void Streams::destroy(Handle handle) {
  if (Stream* stream = find(handle)) {
    stream->is_destroyed = true;
    by_handle_.erase(handle);
  }
}

VectorClock Streams::ahead_in(const Stream& stream) const {
  VectorClock clock = stream.clock;
  clock.join(host_);
  for (const Stream& other : streams_) {
    if (other.device == stream.device && are_linked(stream.kind, other.kind)) {
      clock.join(other.clock);
    }
  }
  return clock;
}

Work Streams::next_on(Stream& stream, std::size_t branch, VectorClock& clock) {
  while (stream.lanes.size() <= branch) {
    stream.lanes.push_back(spare_.empty() ? ++lanes_ : spare_.back());
    if (!spare_.empty()) {
      spare_.pop_back();
    }
  }
  Work work;
  work.serial = next_serial();
  work.stream = stream.number;
  work.lane = stream.lanes[branch];
  clock.advance(work.lane);
  work.clock = clock;
  return work;
}

Work Streams::next_in(Stream& stream) {
  catch_up(stream);
  return next_on(stream, 0, stream.clock);
}

Work Streams::next_on_host() {
  Work work;
  work.serial = next_serial();
  host_.advance(kHost);
  work.clock = host_;
  return work;
}

VectorClock Streams::pending(const Stream& stream) const {
  VectorClock clock = stream.clock;
  for (const Stream& other : streams_) {
    if (other.device == stream.device && wait_covers(stream.kind, other.kind)) {
      clock.join(other.clock);
    }
  }
  return clock;
}

VectorClock Streams::pending(int device) const {
  VectorClock clock;
  for (const Stream& stream : streams_) {
    if (device < 0 || stream.device == device) {
      clock.join(stream.clock);
    }
  }
  return clock;
}

bool Streams::learn(const VectorClock& clock) {
  const bool is_news = !includes(host_, clock);
  host_.join(clock);
  return is_news;
}

}  // namespace synclab::races
