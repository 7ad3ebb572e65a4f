// Warp shuffles, votes and __activemask, with a narrow width and with part of a warp.
#include <cmath>
#include <cstdio>

struct Lane {
  int sum, prefix, leader, any, all, partner, sees_itself;
  unsigned odd;
  float swapped;
};

__global__ void exchange(Lane* out) {
  const unsigned full = 0xffffffffu;
  int t = threadIdx.x, lane = t % warpSize;
  Lane r = {};
  r.sum = t;
  for (int d = 16; d > 0; d /= 2) r.sum += __shfl_down_sync(full, r.sum, d);
  r.sum = __shfl_sync(full, r.sum, 0);
  r.prefix = 1;
  for (int d = 1; d < 32; d *= 2) {
    int below = __shfl_up_sync(full, r.prefix, d);
    if (lane >= d) r.prefix += below;
  }
  r.leader = __shfl_sync(full, t, 0, 8);
  r.swapped = __shfl_xor_sync(full, t * 0.5f, 1);
  r.odd = __ballot_sync(full, lane % 2);
  r.any = __any_sync(full, t == 40) != 0;
  r.all = __all_sync(full, t < 40) != 0;
  unsigned low = __ballot_sync(full, lane < 10);
  if (lane < 10) r.partner = __shfl_sync(low, t, 9 - lane);
  __syncwarp();
  r.sees_itself = __activemask() >> lane & 1;  // The only bit that is promised.
  out[t] = r;
}

int main() {
  Lane *device, result[64];
  cudaMalloc(&device, sizeof result);
  exchange<<<1, 64>>>(device);
  cudaMemcpy(result, device, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int t = 0; t < 64; ++t) {
    const Lane& r = result[t];
    int warp = t / 32, lane = t % 32;
    ok &= r.sum == 496 + 1024 * warp && r.prefix == lane + 1 && r.leader == t / 8 * 8;
    ok &= r.odd == 0xaaaaaaaau && r.any == warp && r.all == !warp && r.sees_itself == 1;
    ok &= r.partner == (lane < 10 ? warp * 32 + 9 - lane : 0);
    ok &= std::fabs(r.swapped - (t ^ 1) * 0.5f) < 1e-6f;
  }
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
