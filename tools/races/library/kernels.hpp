// A kernel's launch, from the tag that its accesses are marked with to its footprint.
#pragma once

#include "contexts.hpp"
#include "state.hpp"
#include "tensor_maps.hpp"

namespace synclab::races {

struct Launch {
  CUfunction function;
  CUmodule module;
  const char* name;
  std::uint64_t blocks = 0;
  unsigned tag = 0;  // None if its accesses are not marked.
  Word key = 0;      // For Repeats. None in a graph.
  KernelPtr kernel{};
  std::string arguments{};
  std::vector<TensorMap> maps{};
  Pieces pinned{};  // The buffers that its arguments point into.
};

// The kernels of one call. They get tags in a row, and one collector follows them all.
class Batch {
 public:
  Batch(CUcontext context, unsigned kernels);

  std::shared_ptr<Launch> begin(const Sanitizer_LaunchData& data, bool is_marked = true);
  // After the call, and outside the lock. The two lists are as cuLaunchKernel takes them.
  static void read_arguments(Launch& launch, void** parameters, void** extra);
  WorkPtr add(State& state, Work work, const std::shared_ptr<Launch>& launch);
  void collect(CUstream stream);

 private:
  CUcontext context_;
  std::shared_ptr<Collector> collector_;
  unsigned first_ = 0, room_, used_ = 0;
};

void before_launch(Call& call);
void on_launch(const Sanitizer_LaunchData& data);
void after_launch(Call& call);

// Its records have all come, or never will.
void complete(State& state, Item& item, Pieces pieces, const std::vector<TensorMap>& loaded,
              const char* gap);
void add_record(const Launch& launch, Record record, Pieces& pieces,
                std::vector<TensorMap>& loaded);

}  // namespace synclab::races
