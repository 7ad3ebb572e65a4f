// exec's policy on a simulated clock. These times test its logic, and are no measurement.
#include "tools/exec/policy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "tests/wait/simulated_machine.hpp"

namespace {

using namespace std::chrono_literals;
using synclab::Microseconds;
using synclab::exec::CallKind;
using synclab::exec::Word;

// One thread of a program, on a driver that yields after each look.
struct Thread {
  World world;
  synclab::exec::Policy<SimulatedClock> policy{SimulatedClock{&world}};
  synclab::exec::Learned memory;
  synclab::exec::Learned* learned = &memory;
  Microseconds look{0.3};

  void call(CallKind kind, Word what, Microseconds until) {
    policy.enter_call(kind, what);
    while (world.time < until) {
      world.time += look;
      policy.on_yield(learned);
    }
    policy.leave_call();
  }

  // Launches a kernel and waits for it. Returns how late the wait was.
  Microseconds step(Microseconds length, Word site = 1) {
    call(CallKind::kernel, 1, {});
    const Microseconds end = world.time + length + Microseconds(world.uniform(0, 2));
    call(CallKind::synchronize, site, end);
    return world.time - end;
  }

  void steady(Microseconds length, int count, Microseconds own_work = {}) {
    for (int i = 0; i < count; ++i) {
      world.time += own_work;
      step(length);
    }
  }
};

TEST(ExecPolicy, LearnsASteadyLength) {
  for (const auto& [length, most_sleeps] : {std::pair{400us, 4}, {1000us, 7}, {20'000us, 25}}) {
    Thread thread;
    thread.steady(length, 10);
    for (int i = 0; i < 100; ++i) {
      const long before = thread.world.sleeps;
      EXPECT_LT(thread.step(length), 1us) << length.count();
      EXPECT_LE(thread.world.sleeps - before, most_sleeps) << length.count();
      EXPECT_GT(thread.world.sleeps - before, 0) << length.count();
    }
  }
}

TEST(ExecPolicy, WithNothingLearnedItIsLateByAFewPercent) {
  for (const Microseconds length : {100us, 1000us, 10'000us, 1'000'000us}) {
    Thread thread;
    thread.learned = nullptr;
    EXPECT_LT(thread.step(length), 0.04 * length + (length > 5ms ? 90us : 7us)) << length.count();
    EXPECT_LT(thread.world.awake_since(World()), 550us + length / 10) << length.count();
  }
}

TEST(ExecPolicy, DoesNotSleepInVeryShortWaits) {
  Thread thread;
  thread.steady(15us, 1000);
  EXPECT_EQ(thread.world.sleeps, 0);
}

TEST(ExecPolicy, LearnsEachCallSiteByItself) {
  Thread thread;
  for (int i = 0; i < 300; ++i) {
    const Word site = 1 + thread.world.random() % 3;
    const Microseconds late = thread.step(700us * site, site);
    EXPECT_TRUE(i < 60 || late < 1us) << i << ": " << late.count();
  }
}

TEST(ExecPolicy, AfterMuchWorkOfItsOwnAThreadSleepsInShortSteps) {
  for (const Microseconds own_work : {0ms, 15ms}) {
    Thread thread;
    thread.steady(20ms, 10, own_work);
    const long before = thread.world.long_sleeps;
    thread.steady(20ms, 10, own_work);
    EXPECT_EQ(thread.world.long_sleeps - before, own_work > 0us ? 0 : 20);
  }
}

// The server of benchmarks/exec, from its first request on.
TEST(ExecPolicy, EveryRareShortRequestIsPromptAndALongOneTakesOneLongSleep) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Thread thread;
    World& world = thread.world;
    world.random.seed(seed);
    const double jitter_us = seed % 3 * 50;
    for (int request = 0; request < 330; ++request) {
      const bool is_short = world.uniform(0, 1) < 0.03 || request == static_cast<int>(seed) - 30;
      const Microseconds jitter(world.uniform(0, jitter_us));
      const Microseconds late = thread.step((is_short ? 110us : 10ms) + jitter);
      EXPECT_TRUE(!is_short || late < 110us) << seed << ", " << request << ": " << late.count();
    }
    EXPECT_LT(world.long_sleeps, 360) << seed;
    EXPECT_LT(world.cpu_since(World()) / 330, 320us) << seed;
  }
}

TEST(ExecPolicy, NoticesAShortRequestThatItHasNeverSeen) {
  for (const auto& [usual, rare] :
       {std::pair{1500us, 100us}, {3ms, 20us}, {10ms, 450us}, {100ms, 100us}, {100ms, 4ms}}) {
    Thread thread;
    thread.steady(usual, 40);
    EXPECT_LT(thread.step(rare), std::min<Microseconds>(70us + rare / 4, 190us))
        << usual.count() << ", " << rare.count();
  }
}

TEST(ExecPolicy, IsSurprisedByALongerRareRequestOnlyOnceAndInTimeForgetsIt) {
  Thread thread;
  thread.steady(10ms, 40);
  EXPECT_LT(thread.step(3ms), 7ms);  // Still before the usual end.
  for (int i = 0; i < 10; ++i) {
    thread.steady(10ms, 300);
    EXPECT_LT(thread.step(3ms), 190us) << i;
  }
  thread.steady(10ms, 1100);
  const long before = thread.world.sleeps;
  thread.step(10ms);
  EXPECT_LT(thread.world.sleeps - before, 16);
}

TEST(ExecPolicy, ASlowLookDoesNotRestartASynchronization) {
  Thread thread;
  thread.look = 80us;
  thread.steady(10ms, 20);
  const long before = thread.world.long_sleeps;
  thread.steady(10ms, 10);
  EXPECT_EQ(thread.world.long_sleeps - before, 10);
}

TEST(ExecPolicy, DoesNotSleepBetweenThePartsOfACopy) {
  Thread thread;
  thread.policy.enter_call(CallKind::may_wait, 1);
  for (int part = 0; part < 100; ++part) {
    thread.world.time += 100us;
    for (int look = 0; look < 50; ++look) {
      thread.world.time += 1us;
      thread.policy.on_yield(thread.learned);
    }
  }
  EXPECT_EQ(thread.world.sleeps, 0);
}

TEST(ExecPolicy, AFullQueueSleepsAndNeverRunsDry) {
  for (const Microseconds kernel : {2us, 90us, 700us}) {
    Thread thread;
    World& world = thread.world;
    std::deque<Microseconds> ends{world.time + 1ms};
    for (int launch = 0; launch < 5000; ++launch) {
      world.time += 1us;
      thread.call(CallKind::kernel, 1, ends.size() == 1000 ? ends.front() : 0us);
      ASSERT_GT(ends.back(), world.time) << kernel.count();
      ends.push_back(ends.back() + kernel);
      if (ends.size() > 1000) {
        ends.pop_front();
      }
    }
    EXPECT_LT(world.awake_since(World()), 5ms + (world.time - World().time) / 40) << kernel.count();
  }
}

TEST(ExecPolicy, OnlyATightQueryLoopSleeps) {
  for (const Microseconds between : {1us, 50us}) {
    Thread thread;
    for (const Microseconds end = thread.world.time + 100ms; thread.world.time < end;) {
      EXPECT_LT(thread.policy.before_query(), 1100us);
      thread.policy.after_query(true);
      thread.world.time += between;
    }
    EXPECT_EQ(thread.world.asleep > 90ms, between == 1us);
    EXPECT_EQ(thread.world.sleeps == 0, between == 50us);
  }
}

}  // namespace
