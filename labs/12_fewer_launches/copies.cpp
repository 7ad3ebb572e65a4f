// A thousand small pieces of pinned memory go to the GPU. One call each, one for all, or one copy?
#include <cstring>
#include <vector>

#include "experiments.hpp"

namespace lab {
namespace {

constexpr std::size_t kPieces = 1000;

struct Pieces {
  std::vector<void*> from;
  std::vector<void*> to;  // These lie end to end.
  std::vector<std::size_t> bytes;
  Word* packed;  // Pinned room for them all.

  [[nodiscard]] std::size_t total() const { return kPieces * bytes[0]; }
};

void one_by_one(Pieces& pieces, cudaStream_t stream) {
  for (std::size_t i = 0; i < kPieces; ++i) {
    CUDA_CHECK(cudaMemcpyAsync(pieces.to[i], pieces.from[i], pieces.bytes[i],
                               cudaMemcpyHostToDevice, stream));
  }
}

void batched([[maybe_unused]] Pieces& pieces, [[maybe_unused]] cudaStream_t stream) {
  need_cuda(12080, "cudaMemcpyBatchAsync");
#if CUDART_VERSION >= 12080
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  std::size_t first = 0;  // The attributes hold from this piece on.
#if CUDART_VERSION >= 13000
  CUDA_CHECK(cudaMemcpyBatchAsync(pieces.to.data(), pieces.from.data(), pieces.bytes.data(),
                                  kPieces, &attributes, &first, 1, stream));
#else
  std::size_t failed = 0;
  CUDA_CHECK(cudaMemcpyBatchAsync(pieces.to.data(), pieces.from.data(), pieces.bytes.data(),
                                  kPieces, &attributes, &first, 1, &failed, stream));
#endif
#endif
}

// The data lies end to end on the host already.
void one_copy(Pieces& pieces, cudaStream_t stream) {
  CUDA_CHECK(
      cudaMemcpyAsync(pieces.to[0], pieces.packed, pieces.total(), cudaMemcpyHostToDevice, stream));
}

void packed(Pieces& pieces, cudaStream_t stream) {
  for (std::size_t i = 0; i < kPieces; ++i) {
    const std::size_t words = pieces.bytes[i] / sizeof(Word);
    std::memcpy(pieces.packed + i * words, pieces.from[i], pieces.bytes[i]);
  }
  one_copy(pieces, stream);
}

using Way = void (*)(Pieces&, cudaStream_t);

void upload(Trial& trial, Way way, std::size_t bytes) {
  const ScopedMode mode(Mode::spin);
  const Buffer scattered(Memory::pinned, kPieces * bytes);
  const Buffer room(Memory::pinned, kPieces * bytes);
  const Buffer device(Memory::device, kPieces * bytes);
  const Stream stream;
  const std::size_t words = bytes / sizeof(Word);
  Pieces pieces{{}, {}, std::vector(kPieces, bytes), room.data()};
  for (std::size_t i = 0; i < kPieces; ++i) {
    const Words piece = scattered.words().subspan(i * 7 % kPieces * words, words);
    fill_host(piece, i * words);
    pieces.from.push_back(piece.data());
    pieces.to.push_back(device.data() + i * words);
  }
  fill_host(room.words(), way == one_copy ? 0 : 1);

  for (int round = 0; round < 2; ++round) {  // The first is a warm-up.
    fill_device(device.words(), 1);
    const Instant begin = now();
    way(pieces, stream);
    trial.set("issue_us", now() - begin);
    CUDA_CHECK(cudaStreamSynchronize(stream));
    trial.set("total_us", now() - begin);
  }
  require(device_holds(device.words(), 0), "the copies delivered wrong data");
}

}  // namespace

void add_copies(Lab& lab) {
  auto& copies = lab.experiment(
      "copies", "How long until 1,000 pinned pieces of this size are issued, and on the GPU?",
      {"total_us", "issue_us"});
  copies.as_grid();
  for (const auto& way : {std::pair{"one_by_one", &one_by_one},
                          {"batched", &batched},
                          {"packed", &packed},
                          {"one_copy", &one_copy}}) {
    for (const std::size_t bytes : {std::size_t{256}, 4 * KiB, 32 * KiB}) {
      if (bytes <= 4 * KiB || !lab.quick()) {
        copies.add({{"way", way.first}, {"bytes", bytes}},
                   [=](Trial& trial) { upload(trial, way.second, bytes); });
      }
    }
  }
}

}  // namespace lab
