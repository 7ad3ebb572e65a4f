// cudaMemcpyBatchAsync. The batch has its turn in the stream, and its copies have no order.
#include "call_log.hpp"
#include "copies.hpp"
#include "errors.hpp"

#if CUDART_VERSION >= 12080
using namespace gpuless;

namespace {

struct Copy {
  Rows to;
  Rows from;
  cudaMemcpySrcAccessOrder order;
  std::optional<Staged> staged{};
};

void expect_independent(const std::vector<Copy>& copies) {
  struct Side {
    Address end;
    std::size_t copy;
    bool is_target;
  };
  std::multimap<Address, Side> sides;
  for (std::size_t i = 0; i < copies.size(); ++i) {
    for (const Rows* rows : {&copies[i].to, &copies[i].from}) {
      const Address begin = address_of(rows->first);
      sides.emplace(begin, Side{begin + rows->width, i, rows == &copies[i].to});
    }
  }
  Side furthest{};
  Side furthest_target{};
  for (const auto& [begin, side] : sides) {
    if (const Side& other = side.is_target ? furthest : furthest_target; begin < other.end) {
      report(fault_of_call("race", "Race between two copies of a batch",
                           "copies " + std::to_string(other.copy) + " and " +
                               std::to_string(side.copy) + " share bytes, which one of them writes",
                           "The copies of a batch have no order. Put the later one in a batch of "
                           "its own.",
                           any_buffer_at(begin)));
      return;
    }
    furthest = side.end > furthest.end ? side : furthest;
    furthest_target = side.is_target && side.end > furthest_target.end ? side : furthest_target;
  }
}

void queue_batch(void* const* targets, const void* const* sources, const std::size_t* lengths,
                 std::size_t count, const cudaMemcpyAttributes* attributes,
                 const std::size_t* firsts, std::size_t sets, Stream& stream) {
  if (stream.captured.capture) {
    unsupported("cudaMemcpyBatchAsync during a capture");
  }
  if (is_legacy(stream)) {
    refuse(cudaErrorInvalidValue, "a batch cannot go to the default stream");
  }
  require(targets != nullptr && sources != nullptr && lengths != nullptr);
  require(attributes != nullptr && firsts != nullptr && sets != 0 && firsts[0] == 0);
  require(std::adjacent_find(firsts, firsts + sets, std::greater_equal()) == firsts + sets &&
          firsts[sets - 1] < count);
  std::vector<Copy> copies;
  bool pageable = false;
  for (std::size_t i = 0, set = 0; i < count; ++i) {
    set += set + 1 < sets && firsts[set + 1] == i ? 1 : 0;
    const Copy copy{
        {targets[i], lengths[i]}, {sources[i], lengths[i]}, attributes[set].srcAccessOrder};
    require(copy.order >= cudaMemcpySrcAccessOrderStream &&
            copy.order <= cudaMemcpySrcAccessOrderAny);
    for (const Rows& side : {copy.to, copy.from}) {
      pageable = side.buffer().kind == Memory::pageable || pageable;
    }
    copies.push_back(copy);
  }
  expect_independent(copies);
  // With Any, the source may be read at any time from the call to the batch's turn.
  for (Copy& copy : copies) {
    if (copy.order != cudaMemcpySrcAccessOrderStream) {
      copy.staged.emplace(copy.from);
    }
  }
  Node node{cudaGraphNodeTypeMemcpy, job_of_call(unless_faulted([copies] {
              for (const Copy& copy : copies) {
                if (copy.order != cudaMemcpySrcAccessOrderDuringApiCall) {
                  copy.from.note(Use::read);
                }
                copy.to.note(Use::write);
                copy.to.take(copy.staged ? copy.staged->rows : copy.from);
              }
            }))};
  node.job.uses_host_memory = pageable;
  submit(stream, std::move(node));
}

}  // namespace

#if CUDART_VERSION >= 13000
cudaError_t cudaMemcpyBatchAsync(void* const* targets, const void* const* sources,
                                 const std::size_t* lengths, std::size_t count,
                                 cudaMemcpyAttributes* attributes, std::size_t* firsts,
                                 std::size_t sets, cudaStream_t stream) {
#else
cudaError_t cudaMemcpyBatchAsync(void** targets, void** sources, std::size_t* lengths,
                                 std::size_t count, cudaMemcpyAttributes* attributes,
                                 std::size_t* firsts, std::size_t sets, std::size_t* failed,
                                 cudaStream_t stream) {
  answer_if_asked(failed, SIZE_MAX);  // No one copy is named.
#endif
  return api([&] {
    queue_batch(targets, sources, lengths, count, attributes, firsts, sets, find_stream(stream));
  });
}
#endif
