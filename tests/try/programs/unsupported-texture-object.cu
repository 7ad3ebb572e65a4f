// Refused: tex1Dfetch
#include <cstdio>

__global__ void fetch(cudaTextureObject_t table, int* out) {
  *out = tex1Dfetch<int>(table, 2);  // REFUSED
}

int main() {
  int values[4] = {5, 6, 7, 8}, result = 0, *in, *out;
  cudaMalloc(&in, sizeof values);
  cudaMalloc(&out, sizeof result);
  cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear.devPtr = in;
  resource.res.linear.desc = cudaCreateChannelDesc<int>();
  resource.res.linear.sizeInBytes = sizeof values;
  cudaTextureDesc description = {};
  description.readMode = cudaReadModeElementType;
  cudaTextureObject_t table;
  cudaCreateTextureObject(&table, &resource, &description, nullptr);
  fetch<<<1, 1>>>(table, out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaDestroyTextureObject(table);
  std::puts(result == 7 ? "ok" : "bad");
  return result != 7;
}
