// The waiting policy on a simulated clock. These times test its logic, and are no measurement.
#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <random>
#include <synclab/wait/policy.hpp>

#include "common/lengths.hpp"
#include "common/trial.hpp"
#include "simulated_machine.hpp"

namespace {

using namespace std::chrono_literals;
using synclab::Microseconds;
using synclab::WaitOptions;
using synclab::detail::Answer;

struct Work {
  Microseconds end{};
  bool fails = false;
};

struct Series {
  std::vector<Microseconds> late;
  double awake_share = 0;  // Counting 7 us for each sleep.

  [[nodiscard]] double median() const { return lab::median(late).count(); }
  [[nodiscard]] double worst() const { return std::max_element(late.begin(), late.end())->count(); }
};

class Policy : public testing::Test {
 protected:
  void restart(double thrift) { policy = synclab::detail::Policy(thrift, SimulatedClock{&world}); }

  synclab::detail::Outcome wait_any(const std::vector<const Work*>& works,
                                    const WaitOptions& options = {}) {
    return policy.wait_any(works.data(), works.size(), options, [&](const Work* work) {
      const bool over = world.time >= work->end;
      world.time += 0.5us;
      if (!over) {
        return Answer::running;
      }
      return work->fails ? Answer::failed : Answer::done;
    });
  }

  Microseconds lateness(Microseconds length, const WaitOptions& options = {}) {
    work.end = world.time + length + Microseconds(world.uniform(0, 2));
    EXPECT_EQ(wait_any({&work}, options).answer, Answer::done);
    return world.time - work.end;
  }

  Series run(const std::vector<Microseconds>& lengths,
             std::optional<Microseconds> hint_error = {}) {
    const World before = world;
    Series series;
    for (const Microseconds length : lengths) {
      WaitOptions options;
      if (hint_error) {
        options.expected = length + *hint_error;
      }
      series.late.push_back(lateness(length, options));
    }
    series.awake_share = world.awake_since(before) / (world.time - before.time);
    return series;
  }

  Series steady(Microseconds length, std::size_t count) { return run(std::vector(count, length)); }

  World world;
  Work work;
  synclab::detail::Policy<SimulatedClock> policy{1, SimulatedClock{&world}};
};

TEST_F(Policy, SpinsAtTheEndOfSteadyWorkAndSleepsThroughTheRest) {
  for (const auto& [length, share] :
       {std::pair{100us, 0.6}, {1000us, 0.1}, {10'000us, 0.03}, {100'000us, 0.01}}) {
    restart(1);
    steady(length, 10);
    const Series series = steady(length, 200);
    EXPECT_LT(series.worst(), 2) << length.count();
    EXPECT_LT(series.awake_share, share) << length.count();
  }
}

TEST_F(Policy, FollowsAJumpWithinTenWaits) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    world.random.seed(seed);
    for (const auto& [from, to] : {std::pair{1ms, 10ms}, {10ms, 1ms}}) {
      steady(from, 40);
      EXPECT_LT(steady(to, 10).worst(), 2000) << seed;
      const Series settled = steady(to, 10);
      EXPECT_LT(settled.median(), 2) << seed;
      EXPECT_LT(settled.awake_share, to == 1ms ? 0.1 : 0.04) << seed;
    }
  }
}

TEST_F(Policy, StopsLookingForALengthThatHasGone) {
  steady(1ms, 40);
  steady(10ms, 10);
  const long before = world.sleeps;
  steady(10ms, 10);
  const long after_jump = world.sleeps - before;
  restart(1);
  steady(10ms, 20);
  const long fresh = world.sleeps;
  steady(10ms, 10);
  EXPECT_LE(after_jump, world.sleeps - fresh + 10);
}

TEST_F(Policy, OversleepingDoesNotLengthenTheSleeps) {
  world.extra_oversleep = 3ms;  // As beside a thread that keeps the core for a whole time slice.
  EXPECT_LT(steady(1ms, 2000).worst(), 4700);
  world.extra_oversleep = 0us;
  steady(1ms, 100);
  EXPECT_LT(steady(1ms, 100).median(), 2);
}

TEST_F(Policy, SleepsAgainOnceTheMachineHasCalmedDown) {
  world.extra_oversleep = 3ms;
  steady(5ms, 200);
  steady(100us, 200);
  world.extra_oversleep = 0us;
  steady(100us, 2000);
  EXPECT_LT(steady(100us, 100).awake_share, 0.6);
}

TEST_F(Policy, PollsWhereRandomWorkMayEnd) {
  for (const Microseconds middle : {1ms, 10ms}) {
    run(lab::log_uniform_lengths(middle, 2, 32, 1));
    const Series series = run(lab::log_uniform_lengths(middle, 2, 10'000, 2));
    EXPECT_LT(series.median(), middle == 1ms ? 35 : 48);  // About half the period.
    EXPECT_LT(series.awake_share, 0.12);
  }
}

TEST_F(Policy, PollsLessOftenWhereWakingUpCostsMore) {
  const auto sleeps_for_random_work = [&] {
    run(lab::log_uniform_lengths(1ms, 2, 32, 1));
    const long before = world.sleeps;
    run(lab::log_uniform_lengths(1ms, 2, 300, 2));
    return static_cast<double>(world.sleeps - before);
  };
  const double usual = sleeps_for_random_work();
  world.extra_oversleep = 6us;
  EXPECT_LT(sleeps_for_random_work(), 0.65 * usual);
}

TEST_F(Policy, WarmsUpOnlyAfterALongSleep) {
  static int warm_ups = 0;
  const auto warm_ups_in_a_wait = [&](Microseconds length) {
    restart(1);
    run(std::vector<Microseconds>(20, length));
    const Work work{world.time + length};
    const Work* handle = &work;
    const auto ask = [&](const Work*) {
      world.time += 0.5us;
      return world.time > work.end ? Answer::done : Answer::running;
    };
    warm_ups = 0;
    policy.wait_any(&handle, 1, {}, ask, [] { ++warm_ups; });
    return warm_ups;
  };
  EXPECT_EQ(warm_ups_in_a_wait(1ms), 0);
  EXPECT_EQ(warm_ups_in_a_wait(10ms), 2);  // After the long sleeps, and before the spin.
}

TEST_F(Policy, LearnsEachLengthOfAPattern) {
  std::vector<Microseconds> pattern;
  for (int i = 0; i < 20; ++i) {
    pattern.insert(pattern.end(), {300us, 1ms, 3ms});
  }
  run(pattern);
  const Series series = run(pattern);
  EXPECT_LT(series.worst(), 2);
  EXPECT_LT(series.awake_share, 0.15);
}

TEST_F(Policy, LearnsTheOrderOfACycleOfAnyLength) {
  for (const std::size_t period : {2, 6, 11, 32}) {
    restart(1);
    const std::vector<Microseconds> cycle = lab::log_uniform_lengths(1500us, 4, period, period);
    for (int turn = 0; turn < 10; ++turn) {
      run(cycle);
    }
    for (int turn = 0; turn < 10; ++turn) {
      const Series series = run(cycle);
      EXPECT_LT(series.worst(), 3) << period;
      EXPECT_LT(series.awake_share, 0.065) << period;
    }
  }
}

TEST_F(Policy, RecoversWhenACycleSkipsAStep) {
  const std::vector<Microseconds> cycle{200us, 3ms, 500us, 5ms, 1ms, 2ms};
  for (int turn = 0; turn < 20; ++turn) {
    run(cycle);
  }
  lateness(200us);
  lateness(200us);  // It expects 3 ms here, and is late once.
  for (int turn = 0; turn < 10; ++turn) {
    EXPECT_LT(run(cycle).worst(), 100) << turn;
  }
}

TEST_F(Policy, LooksOutForARareShortWaitOnceItHasSeenOne) {
  for (const double jitter : {1.0, 1.02}) {
    restart(1);
    steady(10ms, 12);
    lateness(50us);
    for (const std::size_t gap : {19, 3, 40, 0, 19, 110, 7, 19, 19, 19, 19, 19}) {
      const Series between = run(lab::log_uniform_lengths(10ms, jitter, gap, gap));
      EXPECT_TRUE(gap == 0 || between.awake_share < 0.045) << gap << ": " << between.awake_share;
      EXPECT_LT(lateness(50us), 95us) << gap;
    }
  }
}

TEST_F(Policy, NoticesAShortWaitThatItHasNeverSeen) {
  for (const Microseconds length : {20us, 100us, 300us, 1000us, 2200us}) {
    restart(1);
    steady(10ms, 40);
    EXPECT_LT(lateness(length), std::min<Microseconds>(70us + length / 4, 190us)) << length.count();
  }
}

TEST_F(Policy, IsSurprisedByALongerRareWaitOnlyOnce) {
  steady(10ms, 40);
  lateness(5ms);
  for (int i = 0; i < 10; ++i) {
    steady(10ms, 300);
    EXPECT_LT(lateness(5ms), 190us) << i;
  }
}

TEST_F(Policy, SeesThroughHostWorkBetweenTheLaunchAndTheWait) {
  Series series;
  for (int i = 0; i < 300; ++i) {
    const Microseconds host_work(world.uniform(0, 300));
    world.time += host_work;
    const Microseconds late = lateness(1ms - host_work);
    series.late.push_back(i < 20 ? 0us : late);
  }
  EXPECT_LT(series.worst(), 3);
  world.time += 10s;  // After a pause, the last return says nothing about the launch.
  EXPECT_LT(lateness(1ms), 150us);
}

TEST_F(Policy, LongWorkOfRandomLengthCostsLittleEitherWay) {
  run(lab::log_uniform_lengths(300ms, 2, 32, 1));
  const Series series = run(lab::log_uniform_lengths(300ms, 2, 100, 2));
  EXPECT_LT(series.median(), 600);
  EXPECT_LT(series.awake_share, 0.015);
}

TEST_F(Policy, TakesAHintAndLearnsItsBias) {
  for (const Microseconds error : {0us, -200us, 200us}) {
    restart(1);
    run(lab::log_uniform_lengths(3ms, 4, 10, 1), error);
    const Series series = run(lab::log_uniform_lengths(3ms, 4, 200, 2), error);
    EXPECT_LT(series.median(), 2) << error.count();
    EXPECT_LT(series.awake_share, 0.05) << error.count();
  }
}

TEST_F(Policy, ThriftTradesLatencyForCpu) {
  std::vector<Series> series;
  for (const double thrift : {0.0, 0.3, 1.0, 4.0}) {
    restart(thrift);
    series.push_back(run(lab::log_uniform_lengths(1ms, 2, 500, 3)));
  }
  EXPECT_EQ(series[0].awake_share, 1);
  for (std::size_t i = 1; i < series.size(); ++i) {
    EXPECT_GT(series[i].median(), series[i - 1].median());
    EXPECT_LT(series[i].awake_share, series[i - 1].awake_share);
  }
}

TEST_F(Policy, TimesOutOnTimeAndAsksOnceMore) {
  for (const Microseconds timeout : {-1us, 0us, 3us, 500us, 50'000us}) {
    const Microseconds begin = world.time;
    work.end = begin + 1h;
    const auto outcome = wait_any({&work}, {.timeout = timeout});
    EXPECT_EQ(outcome.answer, Answer::running);
    EXPECT_EQ(outcome.index, 1U);
    EXPECT_GE(world.time - begin, timeout);
    EXPECT_LT(world.time - begin, timeout + 100us);
  }
  work.end = world.time + 20ms;
  EXPECT_EQ(wait_any({&work}, {.timeout = 20ms}).answer, Answer::done);
}

TEST_F(Policy, LearnsTheWholeLengthOfAWaitMadeInSlices) {
  Microseconds late{};
  for (int i = 0; i < 20; ++i) {
    work.end = world.time + 10ms;
    while (wait_any({&work}, {.timeout = 3ms}).answer == Answer::running) {
    }
    late = world.time - work.end;
  }
  EXPECT_LT(late, 2us);
  EXPECT_LT(lateness(10ms), 2us);
}

TEST_F(Policy, NewWorkRightAfterATimeoutIsNotTakenForTheOld) {
  for (const Microseconds hint : {0ms, 1ms}) {
    work.end = world.time + 1h;
    EXPECT_EQ(wait_any({&work}, {.timeout = 100ms}).answer, Answer::running);
    EXPECT_LT(lateness(1ms, {.expected = hint}), hint > 0us ? 5us : 1000us);
  }
}

TEST_F(Policy, IsNeverMoreThanOneLongestSleepLate) {
  steady(20s, 5);
  EXPECT_LT(lateness(7s), 10.1ms);
}

TEST_F(Policy, NamesTheHandleThatFailed) {
  const Work healthy{world.time + 1h};
  const Work faulty{world.time + 1ms, true};
  const auto outcome = wait_any({&healthy, &faulty});
  EXPECT_EQ(outcome.answer, Answer::failed);
  EXPECT_EQ(outcome.index, 1U);
}

TEST_F(Policy, TakesReadyHandlesInTurnWhateverTheirOrder) {
  const std::array<Work, 4> ready{};
  std::vector<const Work*> list{ready.data(), &ready[1], &ready[2], &ready[3]};
  for (std::size_t turn = 0; turn < 100; ++turn) {
    EXPECT_EQ(list[wait_any(list).index], &ready.at(turn % 4));
    std::shuffle(list.begin(), list.end(), world.random);
    world.time += turn % 3 == 0 ? 1s : 0s;
  }
}

TEST_F(Policy, AHandleListedTwiceIsReportedAtItsFirstPlace) {
  const Work running{world.time + 1h};
  const Work ready{};
  EXPECT_EQ(wait_any({&running, &ready, &ready}).index, 1U);
}

TEST_F(Policy, TimesEachOfSeveralStreamsFromItsOwnStart) {
  std::array<Work, 4> streams{};
  std::vector<const Work*> list;
  for (Work& stream : streams) {
    stream.end = world.time + Microseconds(world.uniform(0, 1000));
    list.push_back(&stream);
  }
  Series series;
  for (int job = 0; job < 400; ++job) {
    Work& stream = streams.at(wait_any(list).index);
    series.late.push_back(world.time - stream.end);
    stream.end = world.time + 1ms;
  }
  EXPECT_LT(series.median(), 4);
  EXPECT_GT(world.asleep, 60ms);
}

TEST_F(Policy, AMillionWaitsNeverEndEarlyOrGrowTheHeap) {
  steady(10us, 1);
  const std::size_t heap_before = mallinfo2().uordblks;
  Microseconds middle = 10us;
  double spread = 0;
  long early = 0;
  Microseconds worst{};
  for (long i = 0; i < 1'000'000; ++i) {
    if (i % 100 == 0) {
      middle = 1us * std::exp(world.uniform(0, 8));
      spread = world.uniform(0, 1) < 0.5 ? 0 : world.uniform(0, 1);
      world.signals = world.uniform(0, 1) < 0.1;
    }
    const Microseconds length = middle * std::exp(spread * world.uniform(-1, 1));
    WaitOptions options;
    if (i % 7 == 0) {
      options.expected = length * world.uniform(0, 3);
    }
    const Microseconds late = lateness(length, options);
    early += late < 0us ? 1 : 0;
    worst = std::max(worst, late - std::max<Microseconds>(length, 1700us));
  }
  EXPECT_EQ(mallinfo2().uordblks, heap_before);
  EXPECT_EQ(early, 0);
  EXPECT_LT(worst, 100us) << "later than one longest sleep, and its oversleep";
}

}  // namespace
