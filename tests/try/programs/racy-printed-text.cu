// Only the C and C++ libraries read the text.
#include <iostream>

__global__ void put(char* text, char letter) { *text = letter; }  // RACE

void wait() {
#ifdef FIXED
  cudaDeviceSynchronize();
#endif
}

int main() {
  char* text;
  cudaMallocHost(&text, 4);
  memset(text, 0, 4);
  put<<<1, 1>>>(text, 'o');
  wait();
  printf("%.1f %d %s", 0.5, 1, text);  // RACE
  put<<<1, 1>>>(text + 2, 'k');
  wait();
  std::cout << text + 2 << "\n";  // RACE
  cudaDeviceSynchronize();
}
