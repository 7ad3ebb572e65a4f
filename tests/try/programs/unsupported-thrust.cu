// Refused: Thrust
#include <thrust/device_vector.h>  // REFUSED
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <cstdio>

int main() {
  thrust::device_vector<int> values(100);
  thrust::sequence(values.begin(), values.end(), 1);
  int total = thrust::reduce(values.begin(), values.end());
  bool ok = total == 5050;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
