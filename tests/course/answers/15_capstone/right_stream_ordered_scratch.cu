// The peak has stream-ordered memory, and the device flag makes the wait sleep.
#include <cstring>

#include "task.hpp"

constexpr int kThreads = 256;
constexpr std::size_t kFrameBytes = kPixels * sizeof(Word);
constexpr std::size_t kPreviewBytes = kPreviewPixels * sizeof(Word);

struct Stacker {
  Rig rig;
  Word* staging;         // Pinned: a frame on its way to the device.
  Word* peak;            // Pinned: one word.
  Word* frame;           // On the device.
  Word* binned;          // On the device: a preview on its way to the host.
  cudaEvent_t uploaded;  // `staging` is free again.
  cudaEvent_t ready;     // `binned` is complete.
  cudaEvent_t sent;      // `binned` is free again.
  cudaEvent_t idle;
};

__global__ void accumulate(Word* stack, const Word* frame, const Word* dark) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kPixels) {
    stack[i] += frame[i] - dark[i];
  }
}

__global__ void bin_pixels(const Word* stack, Word* binned) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kPreviewPixels) {
    Word sum = 0;
    for (int j = 0; j < kBin; ++j) {
      sum += stack[i * kBin + j];
    }
    binned[i] = sum;
  }
}

// For one block of kThreads threads.
__global__ void find_peak(const Word* stack, Word* peak) {
  __shared__ Word largest[kThreads];
  const int thread = threadIdx.x;
  largest[thread] = 0;
  for (int i = thread; i < kPixels; i += kThreads) {
    largest[thread] = max(largest[thread], stack[i]);
  }
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) {
      largest[thread] = max(largest[thread], largest[thread + half]);
    }
  }
  if (thread == 0) {
    *peak = largest[0];
  }
}

static int blocks_for(int threads) { return (threads + kThreads - 1) / kThreads; }

Stacker* open_stacker(const Rig& rig) {
  CUDA_CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  auto* stacker = new Stacker{};
  stacker->rig = rig;
  CUDA_CHECK(cudaMallocHost(&stacker->staging, kFrameBytes));
  CUDA_CHECK(cudaMallocHost(&stacker->peak, sizeof(Word)));
  CUDA_CHECK(cudaMalloc(&stacker->frame, kFrameBytes));
  CUDA_CHECK(cudaMalloc(&stacker->binned, kPreviewBytes));
  CUDA_CHECK(cudaEventCreateWithFlags(&stacker->uploaded, cudaEventDisableTiming));
  CUDA_CHECK(cudaEventCreateWithFlags(&stacker->ready, cudaEventDisableTiming));
  CUDA_CHECK(cudaEventCreateWithFlags(&stacker->sent, cudaEventDisableTiming));
  CUDA_CHECK(
      cudaEventCreateWithFlags(&stacker->idle, cudaEventDisableTiming | cudaEventBlockingSync));
  return stacker;
}

void close_stacker(Stacker* stacker) {
  CUDA_CHECK(cudaDeviceSynchronize());
  CUDA_CHECK(cudaFreeHost(stacker->staging));
  CUDA_CHECK(cudaFreeHost(stacker->peak));
  CUDA_CHECK(cudaFree(stacker->frame));
  CUDA_CHECK(cudaFree(stacker->binned));
  CUDA_CHECK(cudaEventDestroy(stacker->uploaded));
  CUDA_CHECK(cudaEventDestroy(stacker->ready));
  CUDA_CHECK(cudaEventDestroy(stacker->sent));
  CUDA_CHECK(cudaEventDestroy(stacker->idle));
  delete stacker;
}

void set_dark(Stacker* stacker, const Word* pixels) {
  const Rig& rig = stacker->rig;
  CUDA_CHECK(cudaMemcpyAsync(rig.dark, pixels, kFrameBytes, cudaMemcpyHostToDevice, rig.work));
  CUDA_CHECK(cudaStreamSynchronize(rig.work));
}

void add_frame(Stacker* stacker, const Word* pixels) {
  const Rig& rig = stacker->rig;
  CUDA_CHECK(cudaEventSynchronize(stacker->uploaded));
  std::memcpy(stacker->staging, pixels, kFrameBytes);
  CUDA_CHECK(cudaMemcpyAsync(stacker->frame, stacker->staging, kFrameBytes, cudaMemcpyHostToDevice,
                             rig.work));
  CUDA_CHECK(cudaEventRecord(stacker->uploaded, rig.work));
  accumulate<<<blocks_for(kPixels), kThreads, 0, rig.work>>>(rig.stack, stacker->frame, rig.dark);
  CUDA_CHECK(cudaGetLastError());
}

void queue_preview(Stacker* stacker, Word* preview) {
  const Rig& rig = stacker->rig;
  CUDA_CHECK(cudaStreamWaitEvent(rig.work, stacker->sent));
  bin_pixels<<<blocks_for(kPreviewPixels), kThreads, 0, rig.work>>>(rig.stack, stacker->binned);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaEventRecord(stacker->ready, rig.work));
  CUDA_CHECK(cudaStreamWaitEvent(rig.link, stacker->ready));
  CUDA_CHECK(
      cudaMemcpyAsync(preview, stacker->binned, kPreviewBytes, cudaMemcpyDeviceToHost, rig.link));
  CUDA_CHECK(cudaEventRecord(stacker->sent, rig.link));
}

Word brightest(Stacker* stacker) {
  const Rig& rig = stacker->rig;
  Word* peak = nullptr;
  CUDA_CHECK(cudaMallocAsync(&peak, sizeof(Word), rig.work));
  find_peak<<<1, kThreads, 0, rig.work>>>(rig.stack, peak);
  CUDA_CHECK(cudaMemcpyAsync(stacker->peak, peak, sizeof(Word), cudaMemcpyDefault, rig.work));
  CUDA_CHECK(cudaFreeAsync(peak, rig.work));
  CUDA_CHECK(cudaStreamSynchronize(rig.work));
  return *stacker->peak;
}

void wait_for_work(Stacker* stacker) { CUDA_CHECK(cudaStreamSynchronize(stacker->rig.work)); }

void queue_log(Stacker* stacker, int entry) {
  const cudaHostFn_t write = [](void* data) {
    write_log(*static_cast<int*>(data));
    delete static_cast<int*>(data);
  };
  CUDA_CHECK(cudaLaunchHostFunc(stacker->rig.work, write, new int(entry)));
}
