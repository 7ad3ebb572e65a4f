// What the exercises' checks share.
#pragma once

#include <array>
#include <vector>

#include "call.hpp"
#include "gate.hpp"
#include "order.hpp"
#include "verdict.hpp"

// CHECK(name) { ... } is a check that is marked by itself. It has passed if it returns. After a
// failure the grader starts the program again at the next, so none may rely on an earlier one.
#define CHECK(name)                                               \
  static void check_##name();                                     \
  static const ::harness::Part kPart_##name(#name, check_##name); \
  static void check_##name()

namespace harness {

struct Part {
  Part(const char* name, void (*body)()) noexcept;
};

// Each exercise's check.cpp defines kExercise, and either CHECKs or run_checks(), which is all or
// nothing. If run_checks() returns, the answer has passed.
extern const Exercise kExercise;
[[gnu::weak]] void run_checks();

// Inputs. The same seed gives the same ones on every machine.
void seed_inputs(std::uint64_t seed);
Word random_word();
int random_between(int least, int most);
// More than a block has threads, and no multiple of a block's usual size, whatever the seed.
int random_odd_size();

// These last until the process ends. Streams are non-blocking, and device words hold junk.
using Streams = std::array<cudaStream_t, 4>;
const Streams& streams();
Word* device_words(std::size_t count);
Word* pinned_words(std::size_t count);

// Queues a copy of `words` to the device. Only later work in `stream` may rely on it.
void queue_upload(cudaStream_t stream, const std::vector<Word>& words, Word* device);

// The kernel that an answer launches is a gate, so the checks decide how long it runs.
// arm_kernel() makes the gate for the next call of the answer, and launch_armed_kernel() queues it.
Gate arm_kernel();
void launch_armed_kernel(cudaStream_t stream);
int armed_launches();
void expect_one_launch();

// Runs `action` with every gate open, and returns a patience: enough looks to outlast whatever the
// answer does when it has nothing to wait for, such as a fixed sleep.
int rehearse(const Action& action);

// Whether `late` says so twice, the second time with far more looks. One timely run proves that
// an answer does not wait, but a late one may be the machine's doing.
bool late_twice(int patience, const std::function<bool(int looks)>& late);

// Controls: each has a known outcome, and ends the run as inconclusive on any other.
void need_async_launches();
void need_independent_streams();
void need_visible_sleep();

// Each of these fails the answer.
[[noreturn]] void returned_early();
[[noreturn]] void stayed_awake();
[[noreturn]] void waited_for_other_stream();

void expect_words(const Word* words, std::size_t count,
                  const std::function<Word(std::size_t index)>& right);

// The same for words on the device. Call it once the answer's call has finished.
void expect_device_words(const Word* device, const std::vector<Word>& right);

// A reading in ms, of a kernel that ran for at least `least` and at most `most`.
void expect_reading(double reading, double least, double most);
bool too_long(double reading, double most);

// Checks a function that launches the armed kernel and returns its length in ms, on kernels of two
// lengths. Returns the patience.
int check_timer(const std::function<float()>& timer);

}  // namespace harness
