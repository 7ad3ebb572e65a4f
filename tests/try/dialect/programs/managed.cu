// The host and the device share a __managed__ variable, also where each has its own copy of the
// code.
#include "expect.cuh"
#include "sides.cuh"

__managed__ int shared_by_all = 1, zeroed[1000];
static __device__ __managed__ int of_this_file;
namespace {
__managed__ int twin = 2;
}
namespace space {
__managed__ int twin __attribute__((aligned(16))) = 3;
}

__global__ void add() { zeroed[9] = of_this_file = side() + shared_by_all + twin + space::twin; }

int main() {
  shared_by_all = 10;
  add<<<1, 1>>>();
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  EXPECT(zeroed[9] == 915 && of_this_file == 915);
  return finish();
}
