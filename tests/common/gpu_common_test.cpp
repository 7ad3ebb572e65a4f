#include "gpu_fixture.hpp"

namespace lab {
namespace {

TEST_F(Gpu, AGateHoldsItsStreamUntilOpened) {
  const Mapped<Stamp> stamp;
  const Stream stream;
  Gate gate(stream);
  spin_kernel(stream, 0us, stamp.get());
  compute_for(5ms);
  EXPECT_FALSE(stamp->begun());
  gate.open();
  CUDA_CHECK(cudaStreamSynchronize(stream));
  EXPECT_TRUE(stamp->ended());
  EXPECT_FALSE(gate.gave_up());
}

TEST_F(Gpu, TheGateTellsABlockingCallFromASlowOne) {
  const Stream stream;
  EXPECT_TRUE(blocks(stream, [&] { CUDA_CHECK(cudaStreamSynchronize(stream)); }));
  EXPECT_FALSE(blocks(stream, [] { compute_for(30ms); }));
  int call = 0;  // Quick in the rehearsal, then held up once, as on a busy host.
  EXPECT_FALSE(blocks(stream, [&] { compute_for(++call == 2 ? 10ms : 0ms); }));
}

TEST_F(Gpu, EveryKindOfBufferCarriesDataAndWrongDataIsNoticed) {
  const Buffer device(Memory::device, MiB + 4);
  for (const Memory memory : {Memory::pageable, Memory::pinned, Memory::registered}) {
    const Buffer host(memory, device.bytes());
    fill_host(host.words(), 5);
    CUDA_CHECK(cudaMemcpy(device.data(), host.data(), host.bytes(), cudaMemcpyDefault));
    EXPECT_TRUE(device_holds(device.words(), 5));
    host.words().back() ^= 1U;
    CUDA_CHECK(cudaMemcpy(device.data(), host.data(), host.bytes(), cudaMemcpyDefault));
    EXPECT_FALSE(device_holds(device.words(), 5));
  }
}

TEST_F(Gpu, KernelsComputeWhatTheHostExpects) {
  const Buffer data(Memory::pinned, 1001 * sizeof(Word));
  fill_device(data.words(), 3);
  increment_kernel(nullptr, 10us, data.data(), data.data(), 1001);
  work_kernel(nullptr, {3, 64}, data.data(), 1001, 77);
  CUDA_CHECK(cudaDeviceSynchronize());
  EXPECT_TRUE(holds_worked(data.words(), 4, 77));
}

TEST_F(Gpu, AGraphRunsWhenLaunchedAndNotBefore) {
  const Buffer word(Memory::pinned, sizeof(Word));
  fill_host(word.words(), 0);
  const Stream stream;
  EXPECT_THROW(Graph(stream, [] { throw Failure("in the capture"); }), Failure);
  const Graph graph(stream, [&] { increment_kernel(stream, 0us, word.data(), word.data(), 1); });
  CUDA_CHECK(cudaGraphLaunch(graph, stream));
  CUDA_CHECK(cudaGraphLaunch(graph, stream));
  CUDA_CHECK(cudaStreamSynchronize(stream));
  EXPECT_EQ(word.words()[0], 2U);
}

TEST_F(Gpu, AScopedModeSwitchesBack) {
  {
    const ScopedMode mode(Mode::blocking);
    EXPECT_EQ(current_mode(), Mode::blocking);
  }
  EXPECT_EQ(current_mode(), Mode::automatic);
}

TEST_F(Gpu, AKernelLiesBetweenItsLaunchAndItsWaitOnTheHostsClock) {
  const Mapped<Stamp> stamp;
  const ClockFix before = fix_clocks();
  const Instant launched = now();
  spin_kernel(nullptr, 20ms, stamp.get());
  CUDA_CHECK(cudaDeviceSynchronize());
  const Instant woke = now();
  const GpuClock clock(before, fix_clocks());
  EXPECT_GE(stamp->length(), 20ms);
  EXPECT_GE(clock.to_host(stamp->begin_ns) + clock.error(), launched);
  EXPECT_LE(clock.to_host(stamp->end_ns) - clock.error(), woke);
}

TEST_F(Gpu, TheWakeLogCatchesAnEarlyReturn) {
  WakeLog log(1);
  const Stream stream;
  const Gate gate(stream);
  spin_kernel(stream, 0us, log.launching());
  EXPECT_THROW(log.woke(), Failure);
}

TEST_F(Gpu, TheDescriptionNamesNoHostAndNoPath) {
  const Machine machine = describe_machine();
  EXPECT_NE(machine.at("gpu_name"), "");
  for (const auto& [key, value] : machine) {
    EXPECT_EQ(value.find_first_of("/@"), std::string::npos) << key << ": " << value;
  }
}

}  // namespace
}  // namespace lab
