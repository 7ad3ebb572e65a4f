#include "checks.hpp"

#include <algorithm>
#include <optional>

namespace harness {
namespace {

constexpr int kLeastLooks = 15;

std::uint64_t g_random = 0;
std::optional<Gate> g_armed;
std::atomic<int> g_launches = 0;

// Set-up is the harness's own work, so an error in it is not the answer's.
void need(cudaError_t status) {
  if (status != cudaSuccess) {
    inconclusive("set_up", "CUDA refused the checks a stream or some memory.");
  }
}

double length_of(const Action& action) {
  const double begin = now_ms();
  action();
  return now_ms() - begin;
}

}  // namespace

void seed_inputs(std::uint64_t seed) { g_random = seed; }

// SplitMix64, by Steele, Lea and Flood.
Word random_word() {
  std::uint64_t bits = g_random += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111eb;
  return static_cast<Word>(bits ^ bits >> 31U);
}

int random_between(int least, int most) {
  return least + static_cast<int>(random_word() % static_cast<Word>(most - least + 1));
}

int random_odd_size() { return random_between(600, 700) * 2 + 1; }

const Streams& streams() {
  static const Streams kStreams = [] {
    Streams made{};
    for (cudaStream_t& stream : made) {
      need(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    }
    return made;
  }();
  return kStreams;
}

Word* device_words(std::size_t count) {
  Word* words = nullptr;
  need(cudaMalloc(&words, count * sizeof(Word)));
  fill_with_junk(words, count * sizeof(Word));
  return words;
}

Word* pinned_words(std::size_t count) {
  Word* words = nullptr;
  need(cudaMallocHost(&words, count * sizeof(Word)));
  return words;
}

void queue_upload(cudaStream_t stream, const std::vector<Word>& words, Word* device) {
  Word* pinned = pinned_words(words.size());
  std::copy(words.begin(), words.end(), pinned);
  CUDA_CHECK(
      cudaMemcpyAsync(device, pinned, words.size() * sizeof(Word), cudaMemcpyHostToDevice, stream));
}

Gate arm_kernel() {
  g_launches = 0;
  return g_armed.emplace();
}

void launch_armed_kernel(cudaStream_t stream) {
  if (g_armed) {
    g_armed->queue(stream);
  }
  ++g_launches;
}

int armed_launches() { return g_launches; }

void expect_one_launch() {
  if (g_launches != 1) {
    fail("launches", "Your function launched the kernel %d times. It must launch it once.",
         armed_launches());
  }
}

int rehearse(const Action& action) {
  leave_gates_open(true);
  double length = length_of(action);
  if (length > 60) {  // It may have paid for something that happens once.
    length = std::min(length, length_of(action));
  }
  leave_gates_open(false);
  return kLeastLooks + random_between(0, 5) + static_cast<int>(length / kLookMs);
}

bool late_twice(int patience, const std::function<bool(int)>& late) {
  return late(patience + 40) && late(patience + 200);
}

void returned_early() {
  fail("waits", "Your function returned while the GPU was still busy with the work it needs.");
}

void stayed_awake() {
  fail("sleeps",
       "While the GPU was busy, a thread kept running and did not sleep. A thread that spins, "
       "polls or yields stays ready to run, and takes a core whenever there is one.");
}

void waited_for_other_stream() {
  need_independent_streams();
  const std::string seen =
      "Your function did not go on until an unrelated stream had finished. Some calls wait for "
      "the whole device. " +
      whereabouts();
  fail_with_lesson("06_hidden_syncs", "other_stream", seen.c_str());
}

void expect_words(const Word* words, std::size_t count,
                  const std::function<Word(std::size_t)>& right) {
  for (std::size_t i = 0; i < count; ++i) {
    if (words[i] != right(i)) {
      fail("values", "When the GPU had finished, word %zu of %zu was %u, and should have been %u.",
           i, count, words[i], right(i));
    }
  }
}

void expect_device_words(const Word* device, const std::vector<Word>& right) {
  std::vector<Word> words(right.size());
  CUDA_CHECK(cudaMemcpy(words.data(), device, words.size() * sizeof(Word), cudaMemcpyDeviceToHost));
  expect_words(words.data(), words.size(), [&](std::size_t i) { return right[i]; });
}

// The margins are for the GPU's clock, which is not the host's.
bool too_long(double reading, double most) { return reading > 1.01 * most + 0.5; }

void expect_reading(double reading, double least, double most) {
  const bool possible = reading >= 0.9 * least && !too_long(reading, most);  // NaN is not.
  if (!possible) {
    fail("reading", "Your function returned %.3f ms, for a kernel that ran for %.1f to %.1f ms.",
         reading, least, most);
  }
}

int check_timer(const std::function<float()>& timer) {
  const int patience = rehearse([&] {
    arm_kernel();
    Call(timer).finish();
    expect_one_launch();
  });
  float reading = 0;
  for (int round = 0; round < 2; ++round) {
    // The second kernel outlasts the first reading, so that no one value fits both.
    const double at_least = 1.3 * reading;
    const Gate kernel = arm_kernel();
    Call call([&] { reading = timer(); });
    call.reaches([&] { return kernel.started(); });
    const double started = now_ms();
    call.stays(patience);
    call.reaches([&] { return now_ms() - started > at_least; });
    if (!call.stays(0)) {
      returned_early();
    }
    const double held = now_ms() - started;
    call.finish();
    expect_one_launch();
    expect_reading(reading, held, call.ended_ms() - call.began_ms());
  }
  return patience;
}

}  // namespace harness
