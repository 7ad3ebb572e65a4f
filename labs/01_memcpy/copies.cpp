// cudaMemcpy against cudaMemcpyAsync, for every kind of memory, direction and size.
#include <memory>

#include "common/limits.hpp"
#include "experiments.hpp"

namespace lab {
namespace {

// Pinning hundreds of MiB is slow, so all cases share one buffer of each kind.
struct Buffers {
  explicit Buffers(std::size_t bytes)
      : device(Memory::device, bytes),
        others{{{Memory::pageable, bytes},
                {Memory::pinned, bytes},
                {Memory::registered, bytes},
                {Memory::device, bytes}}} {}

  Buffer device;
  std::array<Buffer, 4> others;  // In the order of Memory.
  Word next_data = 1;            // New data for each trial, so that stale bytes cannot pass.
};

// Halves the size until the buffers fit, and leave most of the memory to others.
std::shared_ptr<Buffers> allocate(std::size_t bytes) {
  std::size_t device_free = 0;
  std::size_t device_total = 0;
  CUDA_CHECK(cudaMemGetInfo(&device_free, &device_total));
  const std::size_t host_free = host_memory_free();
  for (; bytes > MiB; bytes /= 2) {
    try {
      if (bytes <= device_free / 4 && bytes <= host_free / 6) {
        return std::make_shared<Buffers>(bytes);
      }
    } catch (const Failure&) {
      continue;
    }
  }
  return std::make_shared<Buffers>(bytes);
}

struct Route {
  const char* name;
  cudaMemcpyKind kind;
  Memory other_end;  // One end is always on the device.
};

constexpr std::array<Route, 7> kRoutes{{
    {"to_device", cudaMemcpyHostToDevice, Memory::pageable},
    {"to_device", cudaMemcpyHostToDevice, Memory::pinned},
    {"to_device", cudaMemcpyHostToDevice, Memory::registered},
    {"to_host", cudaMemcpyDeviceToHost, Memory::pageable},
    {"to_host", cudaMemcpyDeviceToHost, Memory::pinned},
    {"to_host", cudaMemcpyDeviceToHost, Memory::registered},
    {"on_device", cudaMemcpyDeviceToDevice, Memory::device},
}};

struct Copy {
  Copy(const Buffers& buffers, const Route& route, std::size_t bytes, bool async)
      : source(buffers.device.words().first(bytes / sizeof(Word))),
        target(buffers.others.at(static_cast<int>(route.other_end)).words().first(source.size())),
        kind(route.kind),
        async(async) {
    if (kind == cudaMemcpyHostToDevice) {
      std::swap(source, target);
    }
  }

  void issue(cudaStream_t stream) const {
    if (async) {
      CUDA_CHECK(cudaMemcpyAsync(target.data(), source.data(), source.size_bytes(), kind, stream));
    } else {
      CUDA_CHECK(cudaMemcpy(target.data(), source.data(), source.size_bytes(), kind));
    }
  }

  Words source;
  Words target;
  cudaMemcpyKind kind;
  bool async;
};

// Does the call return while the stream ahead of it is still busy?
void blocking(Trial& trial, const Copy& copy) {
  const Stream stream;
  record_blocked(trial, stream, blocks(stream, [&] { copy.issue(stream); }));
}

// On an idle GPU, when does the call return, and when has the data arrived?
void speed(Trial& trial, const Copy& copy, Word data) {
  const Stream stream;
  cudaStream_t carrier = copy.async ? stream : cudaStreamLegacy;
  (copy.kind == cudaMemcpyHostToDevice ? fill_host : fill_device)(copy.source, data);
  copy.issue(stream);
  CUDA_CHECK(cudaStreamSynchronize(carrier));

  std::vector<Micros> returns;
  std::vector<Micros> arrivals;
  for (auto _ : trial) {
    const Instant begin = now();
    copy.issue(stream);
    const Instant returned = now();
    CUDA_CHECK(cudaStreamSynchronize(carrier));  // Even cudaMemcpy may return before arrival.
    arrivals.push_back(now() - begin);
    returns.push_back(returned - begin);
    trial.sample("arrive_us", arrivals.back());
  }

  require((copy.kind == cudaMemcpyDeviceToHost ? host_holds : device_holds)(copy.target, data),
          "the copy delivered wrong bytes");
  trial.set("return_us", median(returns));
  trial.set("gb_per_s",
            static_cast<double>(copy.source.size_bytes()) / 1e3 / median(arrivals).count());
}

// The driver stages pageable memory through a buffer of its own. What is the smallest copy for
// which cudaMemcpyAsync has to wait? Found by bisection, to the next 256 KiB.
void threshold(Trial& trial, const Buffers& buffers, const Route& route) {
  constexpr std::size_t kStep = 256 * KiB;
  const auto blocks_at = [&](std::size_t bytes) {
    const Stream stream;
    return blocks(stream, [&] { Copy(buffers, route, bytes, true).issue(stream); });
  };
  if (blocks_at(sizeof(Word))) {
    trial.set("blocks_from_kib", 0);
    return;
  }
  std::size_t returns = 0;
  std::size_t waits = std::min(buffers.device.bytes(), 16 * MiB) / kStep;
  if (!blocks_at(waits * kStep)) {
    trial.set("free_up_to_kib", waits * kStep / KiB);
    return;
  }
  while (waits - returns > 1) {
    const std::size_t middle = (returns + waits) / 2;
    (blocks_at(middle * kStep) ? waits : returns) = middle;
  }
  trial.set("free_up_to_kib", returns * kStep / KiB);
  trial.set("blocks_from_kib", waits * kStep / KiB);
}

}  // namespace

void add_copies(Lab& lab) {
  const std::size_t wanted = lab.quick() ? 16 * MiB : 256 * MiB;
  const auto buffers = lab.listing() ? nullptr : allocate(wanted);
  const std::size_t largest = buffers ? buffers->device.bytes() : wanted;
  std::vector<std::size_t> sizes{4, KiB, 64 * KiB, MiB, 16 * MiB};
  std::erase_if(sizes, [&](std::size_t bytes) { return bytes >= largest; });
  sizes.push_back(largest);

  auto& blockings = lab.experiment("blocking", "Does the call wait for a busy stream ahead of it?",
                                   {yes_no("blocked")});
  auto& thresholds =
      lab.experiment("threshold", "From what size does cudaMemcpyAsync on pageable memory block?",
                     {"free_up_to_kib", "blocks_from_kib"});
  auto& speeds =
      lab.experiment("speed", "On an idle GPU, when does the call return, and the data arrive?",
                     {"return_us", "arrive_us", "gb_per_s"});
  blockings.as_grid().once().also_records({"control_blocked"});
  thresholds.once();
  speeds.as_grid();

  for (const bool async : {false, true}) {
    for (const Route& route : kRoutes) {
      for (const std::size_t bytes : sizes) {
        const auto copy = [=] { return Copy(*buffers, route, bytes, async); };
        const std::vector<Param> params{{"call", async ? "async" : "sync"},
                                        {"route", route.name},
                                        {"memory", name(route.other_end)},
                                        {"bytes", bytes}};
        blockings.add(params, [=](Trial& trial) { blocking(trial, copy()); });
        speeds.add(params, lab.count(bytes > MiB ? 2 : 12),
                   [=](Trial& trial) { speed(trial, copy(), buffers->next_data++); });
      }
      if (async && route.other_end == Memory::pageable) {
        thresholds.add({{"route", route.name}},
                       [=](Trial& trial) { threshold(trial, *buffers, route); });
      }
    }
  }
}

}  // namespace lab
