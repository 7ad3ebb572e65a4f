// Does what its input says: a letter and two numbers a step.
#include <cstdio>

__global__ void use(int* word, bool write) {
  if (write) {
    *word = 1;
  } else if (*word == 7) {
    __trap();
  }
}

int main() {
  cudaStream_t streams[4] = {};  // The legacy one, two blocking ones and one that is not.
  cudaStreamCreate(&streams[1]);
  cudaStreamCreate(&streams[2]);
  cudaStreamCreateWithFlags(&streams[3], cudaStreamNonBlocking);
  cudaEvent_t events[3];
  for (cudaEvent_t& event : events) cudaEventCreate(&event);
  int *words, sum = 0;
  cudaMallocHost(&words, 3 * sizeof(int));
  char step;
  for (int stream, item; std::scanf(" %c %d %d", &step, &stream, &item) == 3;) {
    if (step == 'R' || step == 'W') use<<<1, 1, 0, streams[stream]>>>(words + item, step == 'W');
    if (step == 'r') sum += words[item];
    if (step == 'w') words[item] = 2;
    if (step == 'E') cudaEventRecord(events[item], streams[stream]);
    if (step == 'F') cudaStreamWaitEvent(streams[stream], events[item]);
    if (step == 'e') cudaEventSynchronize(events[item]);
    if (step == 's') cudaStreamSynchronize(streams[stream]);
    if (step == 'd') cudaDeviceSynchronize();
  }
}
