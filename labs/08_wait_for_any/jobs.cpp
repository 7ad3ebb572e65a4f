#include "jobs.hpp"

#include <numeric>

namespace lab {

Jobs::Jobs(std::vector<Micros> lengths, Timeline* timeline)
    : lengths_(std::move(lengths)),
      timeline_(timeline),
      input_(Memory::pinned, lengths_.size() * kWords * sizeof(Word)),
      scratch_(Memory::device, kStreams * kWords * sizeof(Word)),
      output_(Memory::device, input_.bytes()) {
  fill_host(input_.words(), 1);
  fill_device(output_.words(), 0);
}

bool Jobs::give_next(std::size_t index) {
  const std::size_t job = next_++;
  if (job >= lengths_.size()) {
    return false;
  }
  Word* chunk = scratch_.data() + index * kWords;
  const auto issue = [&](Stamp* stamp) {
    CUDA_CHECK(cudaMemcpyAsync(chunk, input_.data() + job * kWords, kWords * sizeof(Word),
                               cudaMemcpyHostToDevice, stream(index)));
    increment_kernel(stream(index), lengths_[job], chunk, output_.data() + job * kWords, kWords,
                     stamp);
  };
  if (timeline_ == nullptr) {
    issue(nullptr);
  } else {
    const int id = static_cast<int>(job);
    timeline_->call("copy and launch", id,
                    [&] { issue(timeline_->kernel("stream " + std::to_string(index), id)); });
  }
  return true;
}

Micros Jobs::ideal() const {
  return std::accumulate(lengths_.begin(), lengths_.end(), Micros{}) / kStreams;
}

bool Jobs::output_is_right() const { return device_holds(output_.words(), 2); }

}  // namespace lab
