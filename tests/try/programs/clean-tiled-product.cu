// For timing: a 256x256 matrix product in shared tiles of 16.
#include <cmath>
#include <cstdio>
#include <vector>

constexpr int N = 256, TILE = 16;

__global__ void product(const float* __restrict__ a, const float* __restrict__ b, float* c) {
  __shared__ float ta[TILE][TILE], tb[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
  float sum = 0;
  for (int t = 0; t < N; t += TILE) {
    ta[y][x] = a[row * N + t + x];
    tb[y][x] = b[(t + y) * N + col];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; ++k) sum += ta[y][k] * tb[k][x];
    __syncthreads();
  }
  c[row * N + col] = sum;
}

int main() {
  const size_t bytes = N * N * sizeof(float);
  std::vector<float> a(N * N), b(N * N), c(N * N);
  for (int i = 0; i < N * N; ++i) {
    a[i] = i % 7 * 0.25f;
    b[i] = i % 11 - 4.0f;
  }
  float *da, *db, *dc;
  cudaMalloc(&da, bytes);
  cudaMalloc(&db, bytes);
  cudaMalloc(&dc, bytes);
  cudaMemcpy(da, a.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(db, b.data(), bytes, cudaMemcpyHostToDevice);
  product<<<dim3(N / TILE, N / TILE), dim3(TILE, TILE)>>>(da, db, dc);
  cudaMemcpy(c.data(), dc, bytes, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < N * N; i += 37) {  // A sample that meets every row and column.
    float want = 0;
    for (int k = 0; k < N; ++k) want += a[i / N * N + k] * b[k * N + i % N];
    ok &= std::fabs(c[i] - want) < 1e-2f;
  }
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
