#include "actor.hpp"

#include <pthread.h>
#include <unistd.h>

#include <mutex>

namespace gpuless {
namespace {

struct Names {
  SpinLock lock;
  std::vector<std::string> of;
  std::map<std::string, int> counts;
};

struct Releases {
  SpinLock lock;
  std::map<Address, Clock> at;
  std::map<Address, Clock> for_kernels;  // What a kernel left within the device's scope.
};

__thread Actor* t_self = nullptr;

}  // namespace

__thread Actor* t_watched = nullptr;
bool g_instrumented = false;
bool g_number_host_threads = true;

Actor::Actor(const char* kind, bool numbered, Role role) {
  auto& names = the<Names>();
  const std::scoped_lock lock(names.lock);
  id = task.lane = names.of.size();
  task.role = role;
  names.of.push_back(kind + (numbered ? " " + std::to_string(++names.counts[kind]) : ""));
  advance();
}

void Actor::advance() {
  clock.advance(id);
  accesses.clear();
  released = false;
}

void Actor::settle() {
  if (polled_at != 0) {
    const Watching runtime(nullptr);
    acquire(polled_at);
    polled_at = 0;
  }
}

void Actor::release(Address at) {
  settle();
  leave_release(at, clock, true);
  released = true;
}

void Actor::acquire(Address at) {
  auto& releases = the<Releases>();
  const std::scoped_lock lock(releases.lock);
  if (const auto found = releases.at.find(at); found != releases.at.end()) {
    clock.join(found->second);
  }
}

void leave_release(Address at, const Clock& clock, bool to_host) {
  auto& releases = the<Releases>();
  const std::scoped_lock lock(releases.lock);
  (to_host ? releases.at : releases.for_kernels)[at].join(clock);
}

Clock released_to_kernels(Address at) {
  auto& releases = the<Releases>();
  const std::scoped_lock lock(releases.lock);
  Clock clock;
  for (const auto* table : {&releases.at, &releases.for_kernels}) {
    if (const auto found = table->find(at); found != table->end()) {
      clock.join(found->second);
    }
  }
  return clock;
}

void forget_releases(Range range) {
  auto& releases = the<Releases>();
  const std::scoped_lock lock(releases.lock);
  for (auto* table : {&releases.at, &releases.for_kernels}) {
    table->erase(table->lower_bound(range.begin), table->lower_bound(range.begin + range.length));
  }
}

Actor* new_host_thread() {
  const char* kind = g_number_host_threads ? "host thread" : "the host";
  return new Actor(kind, g_number_host_threads, Role::host);
}

Actor& self() {
  if (t_self == nullptr) {
    t_self = gettid() == getpid() ? new Actor("the host", false, Role::host) : new_host_thread();
  }
  return *t_self;
}

void become(Actor& actor) { t_self = &actor; }

std::string name_of(std::uint32_t actor) {
  const std::scoped_lock lock(the<Names>().lock);
  return the<Names>().of[actor];
}

// For a thread other than the first, glibc keeps its thread_local variables in this range too.
Range own_stack() {
  pthread_attr_t attributes;
  void* begin = nullptr;
  std::size_t length = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &begin, &length);
    pthread_attr_destroy(&attributes);
  }
  return {address_of(begin), length};
}

}  // namespace gpuless
