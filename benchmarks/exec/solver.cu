// Jacobi iterations on a grid, with a device sync after each kernel. It speaks as steps.py does.
// Usage: solver SIDE SWEEPS STEPS, where a kernel repeats its sweep SWEEPS times.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <string>
#include <vector>

__global__ void relax(const float* from, float* to, int side, int sweeps) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1) {
    const int at = y * side + x;
    const float around = from[at - 1] + from[at + 1] + from[at - side] + from[at + side];
    float value = from[at];
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      value += 0.1F * (0.25F * (around + 1 - value * value) - value);
    }
    to[at] = value;
  }
}

void check(cudaError_t error) {
  if (error != cudaSuccess) {
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    std::exit(1);
  }
}

int main(int /*argc*/, char** argv) {
  const int side = std::stoi(argv[1]);
  const int sweeps = std::stoi(argv[2]);
  const int steps = std::stoi(argv[3]);
  std::string grid(sizeof(float) * side * side, '\0');
  float* from = nullptr;
  float* to = nullptr;
  for (float** buffer : {&from, &to}) {
    check(cudaMalloc(buffer, grid.size()));
    check(cudaMemset(*buffer, 0, grid.size()));
  }
  const auto run = [&](int count) {
    for (int step = 0; step < count; ++step) {
      relax<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(from, to, side, sweeps);
      check(cudaDeviceSynchronize());
      std::swap(from, to);
    }
  };

  run(steps / 4);
  std::cout << "ready" << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    run(steps / 10);
    const auto begin = std::chrono::steady_clock::now();
    const std::clock_t cpu_begin = std::clock();
    run(steps);
    const double cpu = static_cast<double>(std::clock() - cpu_begin) / CLOCKS_PER_SEC;
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - begin;
    std::cout << steps << ' ' << wall.count() << ' ' << cpu << std::endl;
  }
  check(cudaMemcpy(grid.data(), from, grid.size(), cudaMemcpyDeviceToHost));
  std::cout << std::hash<std::string>()(grid) << std::endl;
}
