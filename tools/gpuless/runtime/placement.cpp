// Calls that choose where memory lies, or which pool it comes from. They change only speed.
#include "allocation.hpp"
#include "nodes.hpp"

using namespace gpuless;

namespace {

cudaError_t take_turn(const void* managed, std::size_t length, cudaStream_t stream,
                      const char* name = __builtin_FUNCTION()) {
  return api(
      [&] {
        require(locate(managed, length).kind == Memory::managed);
        submit(find_stream(stream), {cudaGraphNodeTypeEmpty, job_of_call()});
      },
      name);
}

#if CUDART_VERSION >= 13000
using Location = cudaMemLocation;
#else
using Location = int;
#endif

cudaMemPool_t the_pool() { return reinterpret_cast<cudaMemPool_t>(&the<Location>()); }

}  // namespace

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void* managed, std::size_t length, Location /*to*/,
                                 unsigned /*flags*/, cudaStream_t stream) {
  return take_turn(managed, length, stream);
}
#else
cudaError_t cudaMemPrefetchAsync(const void* managed, std::size_t length, Location /*to*/,
                                 cudaStream_t stream) {
  return take_turn(managed, length, stream);
}
#endif

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* managed, std::size_t length,
                                     unsigned /*flags*/) {
  return take_turn(managed, length, stream);
}

cudaError_t cudaMemAdvise(const void* managed, std::size_t length, cudaMemoryAdvise /*advice*/,
                          Location /*where*/) {
  return api([&] { require(locate(managed, length).kind == Memory::managed); });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int /*device*/) {
  return answer(pool, the_pool());
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int /*device*/) {
  return answer(pool, the_pool());
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*attribute*/,
                                    void* value) {
  return api([&] { require(pool == the_pool() && value != nullptr); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t /*kept*/) {
  return api([&] { require(pool == the_pool()); });
}
