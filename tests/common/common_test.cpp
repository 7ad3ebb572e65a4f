// What common/ does without a GPU.
#include <gtest/gtest.h>

#include <fstream>
#include <numeric>
#include <thread>

#include "common/cores.hpp"
#include "common/device.hpp"
#include "common/lab.hpp"
#include "common/lengths.hpp"
#include "common/limits.hpp"
#include "common/table.hpp"
#include "common/worker.hpp"

namespace lab {
namespace {

testing::AssertionResult has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos
             ? testing::AssertionSuccess()
             : testing::AssertionFailure() << "no \"" << part << "\" in: " << text;
}

cudaError_t allocate_too_much() { return cudaErrorMemoryAllocation; }

TEST(Errors, NameTheCallThePlaceAndTheFix) {
  try {
    CUDA_CHECK(allocate_too_much());
    FAIL() << "nothing was thrown";
  } catch (const Failure& failure) {
    EXPECT_TRUE(has(failure.what(), "allocate_too_much() failed at tests/common/common_test.cpp:"));
    EXPECT_TRUE(has(failure.what(), "cudaErrorMemoryAllocation"));
    EXPECT_TRUE(has(failure.what(), "--quick"));
  }
}

TEST(Errors, NotReadyIsAnAnswer) {
  EXPECT_TRUE(CUDA_READY(cudaSuccess));
  EXPECT_FALSE(CUDA_READY(cudaErrorNotReady));
  EXPECT_THROW(CUDA_READY(cudaErrorLaunchFailure), Failure);
}

TEST(Errors, AMissingDriverIsToldFromAnOldOne) {
  EXPECT_TRUE(has(why_no_gpu(cudaErrorInsufficientDriver, 0, 13000), "no NVIDIA driver"));
  EXPECT_TRUE(has(why_no_gpu(cudaErrorInsufficientDriver, 12040, 13000),
                  "supports CUDA 12.4, and this program was built with 13.0"));
  EXPECT_TRUE(has(why_no_gpu(cudaErrorMemoryAllocation, 13000, 13000), "too little free memory"));
}

TEST(Errors, AHiddenGpuIsToldFromAMissingOne) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_TRUE(has(why_no_gpu(cudaErrorNoDevice, 13000, 13000), "CUDA_VISIBLE_DEVICES is \"\""));
  unsetenv("CUDA_VISIBLE_DEVICES");
  EXPECT_TRUE(has(why_no_gpu(cudaErrorNoDevice, 13000, 13000), "the driver shows no GPU"));
}

TEST(Device, IsCountedAmongThoseThatAreVisible) {
  EXPECT_EQ(only_device(2, nullptr), "2");
  EXPECT_EQ(only_device(0, "3,GPU-8932f937"), "3");
  EXPECT_EQ(only_device(1, "3,GPU-8932f937"), "GPU-8932f937");
}

TEST(Quantile, Interpolates) {
  EXPECT_EQ(quantile({4, 1, 3, 2}, 0.5), 2.5);
  EXPECT_EQ(quantile({4, 1, 3, 2}, 1), 4);
  EXPECT_EQ(quantile({7}, 0.99), 7);
  EXPECT_THROW(quantile({}, 0.5), Failure);
}

TEST(GpuClock, UndoesAnyOffsetAndDrift) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 200; ++i) {
    const std::uint64_t epoch = 1'700'000'000'000'000'000 + random() % 1'000'000'000;
    const double rate = 1 + (static_cast<double>(random() % 400) - 200) * 1e-6;
    const auto host_at = [&](double ns) { return Instant(1000s + Micros(rate * ns / 1000)); };
    const GpuClock clock({epoch, host_at(0), 1us}, {epoch + 1'000'000'000, host_at(1e9), 2us});
    const auto ns = static_cast<std::int64_t>(random() % 1'200'000'000) - 100'000'000;
    EXPECT_NEAR((clock.to_host(epoch + ns) - host_at(static_cast<double>(ns))).count(), 0, 0.001);
    EXPECT_EQ(clock.error(), 2us);
  }
}

TEST(Data, TheShortcutMatchesTheRoundsOneByOne) {
  std::mt19937 random(2);
  for (int i = 0; i < 100; ++i) {
    const Word first = random();
    const unsigned rounds = random() % 300;
    std::vector<Word> words(1 + random() % 50);
    fill_host(words, first);
    for (Word& word : words) {
      for (unsigned round = 0; round < rounds; ++round) {
        word = word * kMultiplier + kIncrement;
      }
    }
    EXPECT_TRUE(holds_worked(words, first, rounds));
    EXPECT_FALSE(holds_worked(words, first, rounds + 1));
    words[random() % words.size()] ^= 1U << (random() % 32);
    EXPECT_FALSE(holds_worked(words, first, rounds));
  }
}

TEST(Lengths, CoverTheirRangeEvenlyInASeededOrder) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::vector<double> fractions = spread_fractions(200, seed);
    EXPECT_EQ(fractions, spread_fractions(200, seed));
    EXPECT_FALSE(std::is_sorted(fractions.begin(), fractions.end()));
    std::sort(fractions.begin(), fractions.end());
    for (std::size_t i = 0; i < fractions.size(); ++i) {
      EXPECT_EQ(static_cast<std::size_t>(200 * fractions[i]), i);
    }
  }
}

class FakeRoot : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }
  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }
  std::filesystem::path root = testing::TempDir() + "synclab" + std::to_string(getpid());
};

TEST_F(FakeRoot, HyperthreadsCountAsOneCore) {
  for (int core = 0; core < 4; ++core) {
    write("sys/devices/system/cpu/cpu" + std::to_string(core) + "/topology/thread_siblings_list",
          core < 2 ? "0-1\n" : "2-3\n");
  }
  EXPECT_EQ(separate_cores({0, 1, 2, 3}, root), (std::vector{3, 1}));
  EXPECT_EQ(separate_cores({0, 1}, root), (std::vector{1}));
  EXPECT_EQ(separate_cores({8, 9}, root), (std::vector{9, 8}));
}

TEST_F(FakeRoot, TheTightestQuotaOnThePathApplies) {
  write("proc/self/cgroup", "0::/jobs/mine\n");
  write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("sys/fs/cgroup/cpu.max", "400000 100000\n");
  write("sys/fs/cgroup/jobs/cpu.max", "50000 100000\n");
  EXPECT_EQ(cpu_quota(root), 0.5);
}

TEST_F(FakeRoot, VersionOneQuotasAreRead) {
  write("proc/self/cgroup", "5:memory:/\n4:cpu,cpuacct:/\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(cpu_quota(root), 2);
}

TEST_F(FakeRoot, FreeMemoryIsTheLessOfTheHostsAndTheGroups) {
  write("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable: 4096 kB\n");
  write("proc/self/cgroup", "0::/job\n");
  write("sys/fs/cgroup/job/memory.max", "max\n");
  EXPECT_EQ(host_memory_free(root), 4 * MiB);
  write("sys/fs/cgroup/job/memory.max", "1048576\n");
  EXPECT_EQ(host_memory_free(root), MiB);
  write("sys/fs/cgroup/job/memory.stat", "anon 786432\nfile 200000\n");
  EXPECT_EQ(host_memory_free(root), 256 * KiB);
}

TEST(PlacedThread, RunsOnItsCoreAndOnlyWhenTold) {
  const int core = allowed_cores().back();
  std::vector<int> seen;
  const auto look = [&] { seen = allowed_cores(); };
  {
    const PlacedThread never_told(core, [] {}, look);
  }
  EXPECT_TRUE(seen.empty());
  PlacedThread thread(core, [] {}, look);
  thread.go();
  thread.join();
  EXPECT_EQ(seen, std::vector{core});
}

TEST(PlacedThread, ReportsAFailureToPrepare) {
  PlacedThread thread(allowed_cores().back(), [] { throw Failure("not ready"); }, [] {});
  thread.go();
  EXPECT_THROW(thread.join(), Failure);
}

TEST(CpuMeter, CountsOtherThreadsInTheProcessOnly) {
  const CpuMeter meter;
  std::thread([] {
    const CpuMeter own;
    spin_until("CPU time", [&] { return own.read().thread > 50ms; });
  }).join();
  const CpuUse use = meter.read();
  EXPECT_GE(use.process - use.thread, 40ms);
}

TEST(Table, AGridPutsTheLastParameterAcrossAndShowsGaps) {
  Lab lab(Effort::normal);
  Experiment& experiment = lab.experiment("copy", "Does it block?", {yes_no("blocked")}).as_grid();
  const auto add = [&](const char* call, std::size_t bytes, const std::vector<double>& answers) {
    experiment.add({{"call", call}, {"bytes", bytes}}, [](Trial&) {});
    for (const double answer : answers) {
      experiment.cases.back().outcomes.push_back({{{"blocked", answer}}, {}, {}});
    }
  };
  add("sync", 4, {1, 1});
  add("sync", 2 * MiB, {1, 0});
  add("async", 2 * MiB, {0});
  std::ostringstream out;
  print_experiment(out, experiment);
  EXPECT_EQ(out.str(),
            "\n[copy] Does it block?\n\n  blocked, by bytes:\n"
            "  call     4   2 MiB\n"
            "  sync   yes  varies\n"
            "  async    -      no\n");
}

TEST(Worker, ThatIsSlightlySlowerThroughoutHasNotKeptItsSpeed) {
  static Micros unit = 100us;
  Worker worker(allowed_cores().front(), 5ms, [] { compute_for(unit); });
  unit = 120us;
  worker.go();
  EXPECT_LT(worker.kept_pct(), 90);
}

}  // namespace
}  // namespace lab
