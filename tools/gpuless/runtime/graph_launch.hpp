// A graph's launch queues each branch in a stream of its own, so branches really overlap.
#pragma once

#include "graphs.hpp"

namespace gpuless {

// The streams for all branches but the first. It must be destroyed under the lock.
class Branches {
 public:
  Branches() = default;
  Branches(const Branches&) = delete;
  Branches& operator=(const Branches&) = delete;
  ~Branches();

  Stream& operator[](std::size_t index);

 private:
  std::vector<Stream*> streams_;
};

// Queues `start` in the stream behind `after`, and then a frozen graph. Its nodes take their lane
// and the place of their launch from `start`. The result ends when all of them have.
std::shared_ptr<Op> queue_graph(Graph& graph, const Job& start, Stream& stream, Branches& branches,
                                Ops after = {});

}  // namespace gpuless
