// Atomics of every kind, from two streams that update the same counters with no order between them.
#include <cmath>
#include <cstdio>

struct Counters {
  int add = 0, sub = 0, low = 999, high = -1, cas = 0, exchanged = 0, from_shared = 0;
  unsigned inc = 0, dec = 0, ands = ~0u, ors = 0, xors = 0;
  unsigned long long wide = 0;
  float single = 0;
  double twice = 0;
};

__global__ void update(Counters* c, int base) {
  __shared__ int arrived;
  if (threadIdx.x == 0) arrived = 0;
  __syncthreads();
  int i = base + blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&c->add, i);
  atomicSub(&c->sub, 2);
  atomicMin(&c->low, i);
  atomicMax(&c->high, i);
  atomicExch(&c->exchanged, 5);
  atomicInc(&c->inc, 99);
  atomicDec(&c->dec, 99);
  atomicAnd(&c->ands, ~(1u << i % 16));
  atomicOr(&c->ors, 1u << i % 8);
  atomicXor(&c->xors, i + 1u);
  atomicAdd(&c->wide, 1ull << 32);
  atomicAdd(&c->single, 0.5f);
  atomicAdd(&c->twice, 0.25);
  for (int guess = 0, seen; (seen = atomicCAS(&c->cas, guess, guess + 3)) != guess;) guess = seen;
  atomicAdd(&arrived, 1);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&c->from_shared, arrived);
}

int main() {
  Counters c, *device;
  cudaStream_t streams[2];
  for (auto& stream : streams) cudaStreamCreate(&stream);
  cudaMalloc(&device, sizeof c);
  cudaMemcpy(device, &c, sizeof c, cudaMemcpyHostToDevice);
  for (int s = 0; s < 2; ++s) update<<<2, 64, 0, streams[s]>>>(device, 128 * s);
  cudaMemcpy(&c, device, sizeof c, cudaMemcpyDeviceToHost);
  bool ok = c.add == 255 * 128 && c.sub == -512 && c.low == 0 && c.high == 255 && c.cas == 768;
  ok &= c.exchanged == 5 && c.from_shared == 256 && c.inc == 56 && c.dec == 44;
  ok &= c.ands == 0xffff0000u && c.ors == 0xffu && c.xors == 256 && c.wide == 1ull << 40;
  ok &= std::fabs(c.single - 128) < 1e-3 && std::fabs(c.twice - 64) < 1e-9;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
