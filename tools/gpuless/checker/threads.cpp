// The order that threads give one another. These take the place of the C library's functions, in
// libstdc++ too, and call them.
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

#include "hooks.hpp"

using namespace gpuless;

namespace {

// Before 2.36, glibc gives the oldest version of a function unless asked, and the first
// pthread_cond_wait does not fit today's condition variables.
void* next_named(const char* name, void*& kept) {
  if (__atomic_load_n(&kept, __ATOMIC_RELAXED) == nullptr) {
    void* found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    __atomic_store_n(&kept, found != nullptr ? found : dlsym(RTLD_NEXT, name), __ATOMIC_RELAXED);
  }
  return __atomic_load_n(&kept, __ATOMIC_RELAXED);
}

#define NEXT(name)                                                       \
  [] {                                                                   \
    static void* kept = nullptr;                                         \
    return reinterpret_cast<decltype(&(name))>(next_named(#name, kept)); \
  }()

int acquired(const void* object, int status) {
  if (status == 0) {
    acquire(object);
  }
  return status;
}

// A condition variable's wait has the mutex again, however it ends.
template <typename Wait>
int without(pthread_mutex_t* mutex, Wait wait) {
  release(mutex);
  const int status = wait();
  acquire(mutex);
  return status;
}

struct Start {
  void* (*function)(void*);
  void* argument;
  Actor* actor;
};

void* start_watched(void* given) {
  const Start start = *static_cast<Start*>(given);
  delete static_cast<Start*>(given);
  forget(own_stack());  // It may have been another thread's.
  become(*start.actor);
  t_watched = start.actor;
  void* result = start.function(start.argument);
  t_watched = nullptr;
  start.actor->release(pthread_self());
  return result;
}

__thread pthread_once_t* t_once;
__thread void (*t_once_function)();

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                   void* argument) noexcept {
  Actor* parent = t_watched;
  if (parent == nullptr) {
    return NEXT(pthread_create)(thread, attributes, function, argument);
  }
  const Watching runtime(nullptr);
  // NOLINTBEGIN(bugprone-unhandled-exception-at-new): with no memory, nothing can be checked.
  Actor* child = new_host_thread();
  parent->settle();
  child->clock.join(parent->clock);
  parent->released = true;
  return NEXT(pthread_create)(thread, attributes, start_watched,
                              new Start{function, argument, child});
  // NOLINTEND(bugprone-unhandled-exception-at-new)
}

int pthread_join(pthread_t thread, void** result) {
  const int status = NEXT(pthread_join)(thread, result);
  if (Actor* actor = t_watched; actor != nullptr && status == 0) {
    const Watching runtime(nullptr);
    actor->acquire(thread);
  }
  return status;
}

void pthread_exit(void* result) {
  if (Actor* actor = t_watched) {
    t_watched = nullptr;
    actor->release(pthread_self());
  }
  NEXT(pthread_exit)(result);
  __builtin_unreachable();
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  watch(mutex, sizeof(int), Use::atomic_write, GPULESS_CALLER);  // It may lie in a dead frame.
  return acquired(mutex, NEXT(pthread_mutex_lock)(mutex));
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return without(mutex, [&] { return NEXT(pthread_cond_wait)(condition, mutex); });
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* end) {
  return without(mutex, [&] { return NEXT(pthread_cond_timedwait)(condition, mutex, end); });
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* end) {
  return without(mutex, [&] { return NEXT(pthread_cond_clockwait)(condition, mutex, clock, end); });
}

int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  release(barrier);
  const int status = NEXT(pthread_barrier_wait)(barrier);
  acquire(barrier);
  return status;
}

int pthread_once(pthread_once_t* once, void (*function)()) {
  t_once = once;
  t_once_function = function;
  return acquired(once, NEXT(pthread_once)(once, [] {
                    pthread_once_t* running = t_once;
                    t_once_function();
                    release(running);
                  }));
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  return acquired(mutex, NEXT(pthread_mutex_trylock)(mutex));
}
int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* end) noexcept {
  return acquired(mutex, NEXT(pthread_mutex_clocklock)(mutex, clock, end));
}
int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  return acquired(lock, NEXT(pthread_rwlock_rdlock)(lock));
}
int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  return acquired(lock, NEXT(pthread_rwlock_wrlock)(lock));
}
int sem_wait(sem_t* semaphore) { return acquired(semaphore, NEXT(sem_wait)(semaphore)); }
int sem_trywait(sem_t* semaphore) noexcept {
  return acquired(semaphore, NEXT(sem_trywait)(semaphore));
}
int sem_timedwait(sem_t* semaphore, const timespec* end) {
  return acquired(semaphore, NEXT(sem_timedwait)(semaphore, end));
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  release(mutex);
  return NEXT(pthread_mutex_unlock)(mutex);
}
int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  release(lock);
  return NEXT(pthread_rwlock_unlock)(lock);
}
int sem_post(sem_t* semaphore) noexcept {
  watch(semaphore, sizeof(int), Use::atomic_write, GPULESS_CALLER);
  release(semaphore);
  return NEXT(sem_post)(semaphore);
}

// The guard of a function's static variable.
int __real___cxa_guard_acquire(void* guard);
void __real___cxa_guard_release(void* guard);
int __wrap___cxa_guard_acquire(void* guard) {
  const int first = __real___cxa_guard_acquire(guard);
  acquire(guard);
  return first;
}
void __wrap___cxa_guard_release(void* guard) {
  release(guard);
  __real___cxa_guard_release(guard);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
