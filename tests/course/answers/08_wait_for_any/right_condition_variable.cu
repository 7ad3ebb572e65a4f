// Each call sleeps on a state of its own, which the losers keep alive until they have run.
#include <condition_variable>
#include <memory>
#include <mutex>

#include "task.hpp"

struct Race {
  std::mutex mutex;
  std::condition_variable decided;
  int winner = -1;
};

struct Ticket {
  std::shared_ptr<Race> race;
  int index;
};

static void CUDART_CB finish(void* data) {
  const std::unique_ptr<Ticket> ticket(static_cast<Ticket*>(data));
  Race& race = *ticket->race;
  const std::lock_guard<std::mutex> lock(race.mutex);
  if (race.winner < 0) {
    race.winner = ticket->index;
    race.decided.notify_one();
  }
}

int wait_for_any(const cudaStream_t* streams) {
  const auto race = std::make_shared<Race>();
  for (int i = 0; i < kStreams; ++i) {
    CUDA_CHECK(cudaLaunchHostFunc(streams[i], finish, new Ticket{race, i}));
  }
  std::unique_lock<std::mutex> lock(race->mutex);
  race->decided.wait(lock, [&] { return race->winner >= 0; });
  return race->winner;
}
