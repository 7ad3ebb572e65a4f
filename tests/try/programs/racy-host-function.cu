// The host reads what a host function writes, with a sleep in place of a wait.
#include <unistd.h>

#include <cstdio>

struct Job {
  int input;
  int output;
};

void CUDART_CB square(void* data) {
  Job* job = static_cast<Job*>(data);
  job->output = job->input * job->input;  // RACE
}

int main() {
  Job job{12, 0};
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaLaunchHostFunc(stream, square, &job);
#ifdef FIXED
  cudaStreamSynchronize(stream);
#else
  usleep(100000);
#endif
  bool ok = job.output == 144;  // RACE
  cudaDeviceSynchronize();
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
