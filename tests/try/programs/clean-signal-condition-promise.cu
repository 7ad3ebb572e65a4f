// Host functions tell the host that a download is done, by a condition variable and by a promise.
#include <condition_variable>
#include <cstdio>
#include <future>
#include <mutex>

struct Signal {
  std::mutex mutex;
  std::condition_variable changed;
  bool done = false;
};

__global__ void put(int* out, int value) { *out = value; }

void CUDART_CB notify(void* data) {
  Signal* signal = static_cast<Signal*>(data);
  std::lock_guard<std::mutex> lock(signal->mutex);
  signal->done = true;
  signal->changed.notify_one();
}

int main() {
  int *device, *host;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, sizeof(int));
  cudaMallocHost(&host, sizeof(int));

  Signal signal;
  put<<<1, 1, 0, stream>>>(device, 1);
  cudaMemcpyAsync(host, device, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaLaunchHostFunc(stream, notify, &signal);
  {
    std::unique_lock<std::mutex> lock(signal.mutex);
    signal.changed.wait(lock, [&] { return signal.done; });
  }
  bool ok = *host == 1;

  std::promise<void> promise;
  std::future<void> future = promise.get_future();
  auto keep = [](void* data) { static_cast<std::promise<void>*>(data)->set_value(); };
  put<<<1, 1, 0, stream>>>(device, 2);
  cudaMemcpyAsync(host, device, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaLaunchHostFunc(stream, keep, &promise);
  future.get();
  ok &= *host == 2;

  cudaStreamSynchronize(stream);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
