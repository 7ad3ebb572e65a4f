// Copies, memsets and allocations, on either runtime.
#include "contract_fixture.hpp"

namespace harness {
namespace {

TEST_F(Contract, AsyncCopiesWaitOnlyForPageableMemory) {
  HOLDS(ignores(stream, [&] { return download(pinned, stream); }));
  HOLDS(ignores(stream, [&] { return upload(pinned, stream); }));
  HOLDS(waits_for(stream, [&] { return download(pageable.data(), stream); }));
  const std::vector<Word> large(std::size_t{4} << 20U);
  Word* target = device_words(large.size());
  HOLDS(waits_for(
      stream,
      [&] {
        return cudaMemcpyAsync(target, large.data(), large.size() * sizeof(Word), cudaMemcpyDefault,
                               stream);
      },
      50));
  OK(cudaFree(target));
}

TEST_F(Contract, ASmallPageableSourceIsReadAtOnceAndAPinnedOneInItsTurn) {
  for (Word* source : {pageable.data(), pinned}) {
    source[0] = 1;
    HOLDS(ignores(stream, [&] {
      const cudaError_t status = upload(source, stream);
      source[0] = 2;
      return status;
    }));
    Word arrived = 0;
    OK(cudaMemcpy(&arrived, device, sizeof(Word), cudaMemcpyDeviceToHost));
    HOLDS(arrived == (source == pinned ? 2 : 1));
  }
}

TEST_F(Contract, RegisteredMemoryIsFilledInItsTurn) {
  Word* host = pageable.data();
  OK(cudaHostRegister(host, kBytes, cudaHostRegisterDefault));
  GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(host, kBytes, 0));
  HOLDS(ignores(stream, [&] {
    fill_kernel(stream, device, kWords, 7);
    const cudaError_t status = download(host, stream);
    HOLDS(host[0] == 0);
    return status;
  }));
  HOLDS(counts_from(host, 7));
  HOLDS(waits_for(stream, [&] { return cudaHostUnregister(host); }));
  GIVES(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(host));
}

TEST_F(Contract, PlainCopiesAndMemsetsUseTheLegacyStream) {
  const CudaCall to_host = [&] { return cudaMemcpy(pinned, device, kBytes, cudaMemcpyDefault); };
  HOLDS(waits_for(blocking, to_host));
  HOLDS(ignores(stream, to_host));
  HOLDS(waits_for(blocking,
                  [&] { return cudaMemcpy(device, pageable.data(), kBytes, cudaMemcpyDefault); }));
  HOLDS(ignores(blocking, [&] { return cudaMemcpy(device, device + 1, 4, cudaMemcpyDefault); }));
  HOLDS(waits_for(blocking, [&] { return cudaMemset(pinned, 1, kBytes); }));
  HOLDS(pinned[kWords - 1] == 0x01010101);
  HOLDS(ignores(blocking, [&] { return cudaMemset(device, 2, kBytes); }));
  HOLDS(ignores(stream, [&] { return cudaMemsetAsync(device, 3, 4, stream); }));
  OK(to_host());
  HOLDS(pinned[0] == 0x03030303 && pinned[1] == 0x02020202);
}

TEST_F(Contract, FreesWaitForEveryStreamAndAllocationsForNone) {
  void* memory = nullptr;
  HOLDS(ignores(stream, [&] { return cudaMalloc(&memory, kBytes); }));
  HOLDS(waits_for(stream, [&] { return cudaFree(memory); }));
  HOLDS(ignores(stream, [&] { return cudaMallocHost(&memory, kBytes); }));
  HOLDS(waits_for(stream, [&] { return cudaFreeHost(memory); }));
}

TEST_F(Contract, StreamOrderedMemoryLastsUntilItsFreeIsReached) {
  const auto use = [&](Word first) {
    Word* memory = nullptr;
    OK(cudaMallocAsync(&memory, kBytes, stream));
    fill_kernel(stream, memory, kWords, first);
    OK(cudaMemcpyAsync(pinned, memory, kBytes, cudaMemcpyDeviceToHost, stream));
    return cudaFreeAsync(memory, stream);
  };
  OK(use(8));
  HOLDS(ignores(stream, [&] { return use(9); }));
  HOLDS(counts_from(pinned, 9));
}

TEST_F(Contract, FreeingStreamOrderedMemoryWaitsForNothing) {
  void* memory = nullptr;
  OK(cudaMallocAsync(&memory, kBytes, blocking));
  OK(cudaStreamSynchronize(blocking));
  HOLDS(ignores(stream, [&] { return cudaFree(memory); }));
}

// It may return before the data has arrived, and after its source has been read.
TEST_F(Contract, APlainCopyFromPageableMemoryEndsInTheLegacyStream) {
  pageable[0] = 1;
  OK(cudaMemcpy(device, pageable.data(), kBytes, cudaMemcpyHostToDevice));
  pageable[0] = 2;
  OK(download(pinned, blocking));
  OK(cudaStreamSynchronize(blocking));
  HOLDS(pinned[0] == 1);
}

TEST_F(Contract, ACopyInTwoDimensionsSkipsThePadding) {
  constexpr std::size_t kRow = 4 * sizeof(Word);
  fill_kernel(stream, device, kWords, 0);
  HOLDS(ignores(stream, [&] {
    return cudaMemcpy2DAsync(pinned, kRow, device, 8 * kRow, kRow, 3, cudaMemcpyDeviceToHost,
                             stream);
  }));
  HOLDS(pinned[3] == 3 && pinned[4] == 32 && pinned[11] == 67 && pinned[12] == 0);
  GIVES(cudaErrorInvalidPitchValue,
        cudaMemcpy2D(pinned, kRow, device, 8 * kRow, 2 * kRow, 3, cudaMemcpyDeviceToHost));
}

TEST_F(Contract, APointerKnowsItsKind) {
  const auto kind = [](const void* pointer) {
    cudaPointerAttributes attributes{};
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
  };
  HOLDS(kind(device + 1) == cudaMemoryTypeDevice);
  HOLDS(kind(pinned + 1) == cudaMemoryTypeHost);
  HOLDS(kind(pageable.data()) == cudaMemoryTypeUnregistered);
  Word* mapped = nullptr;
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  HOLDS(mapped == pinned);
}

#if CUDART_VERSION >= 13000
TEST_F(Contract, ABatchHasItsTurnInAStreamOtherThanTheLegacyOne) {
  const std::array<void*, 2> targets{pinned, pinned + 1};
  const std::array<const void*, 2> sources{device + 5, device + 9};
  const std::array<std::size_t, 2> lengths{sizeof(Word), sizeof(Word)};
  cudaMemcpyAttributes attributes{};
  const auto batch = [&](cudaStream_t in) {
    std::size_t first = 0;
    return cudaMemcpyBatchAsync(targets.data(), sources.data(), lengths.data(), 2, &attributes,
                                &first, 1, in);
  };
  GIVES(cudaErrorInvalidValue, batch(stream));  // It names no order for its sources.
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  GIVES(cudaErrorInvalidValue, batch(nullptr));
  fill_kernel(stream, device, kWords, 100);
  OK(batch(stream));
  OK(cudaStreamSynchronize(stream));
  HOLDS(pinned[0] == 105);
  HOLDS(pinned[1] == 109);
}
#endif

}  // namespace
}  // namespace harness
