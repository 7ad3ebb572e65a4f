// Headers that programs need not include, classes, function pointers, lambdas and clock().
#include <cuComplex.h>
#include <cuda.h>
#include <device_functions.h>
#include <device_launch_parameters.h>
#include <math_constants.h>

#include <algorithm>
#include <iostream>
using namespace std;

struct Shape {
  __device__ virtual float area() const { return 1; }
};
struct Circle : Shape {
  __host__ __device__ explicit Circle(float r) : radius{r} {}
  __device__ float area() const override { return CUDART_PI_F * radius * radius; }
  float radius;
};

typedef float (*Function)(float);
__device__ float square(float x) { return x * x; }
__device__ Function chosen = square;
__constant__ int low[2] = {1, 2}, high[2] = {3, 4};

extern "C" __global__ void __launch_bounds__(32) compute(float* __restrict__ out, Function f) {
  const Circle circle(1);
  const Shape& shape = circle;
  const cuFloatComplex i = make_cuFloatComplex(0, 1);
  *out = f(low[1]) + min(high[0], 9) + floorf(shape.area()) + cuCrealf(cuCmulf(i, i));
  for (const clock_t begin = clock(); clock() - begin < 100'000'000;) {
  }
}

template <typename Body>
__global__ void each(Body body) {
  body(threadIdx.x);
}

int main() {
  float *device, results[3];
  cudaMalloc(&device, sizeof results);
  Function f;
  cudaMemcpyFromSymbol(&f, chosen, sizeof f);
  void* arguments[] = {&device, &f};
  cudaLaunchKernel((void*)compute, 1, 1, arguments, 0, NULL);
  each<<<1, 2, 0, NULL>>>([=] __device__(int i) { device[i + 1] = device[0] + i; });
  cudaMemcpy(results, device, sizeof results, cudaMemcpyDeviceToHost);
  cout << (max(results[1], results[2]) == 10 ? "ok" : "bad") << endl;
}
