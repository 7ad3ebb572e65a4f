// The losers' host functions wait for ever for the one prize, so their streams stop running.
#include <semaphore.h>

#include <future>
#include <memory>

#include "task.hpp"

struct Race {
  sem_t prize;
  std::promise<int> winner;
};

struct Ticket {
  std::shared_ptr<Race> race;
  int index;
};

static void CUDART_CB finish(void* data) {
  const std::unique_ptr<Ticket> ticket(static_cast<Ticket*>(data));
  Race& race = *ticket->race;
  if (sem_wait(&race.prize) == 0) {  // Only the first gets it.
    race.winner.set_value(ticket->index);
  }
}

int wait_for_any(const cudaStream_t* streams) {
  const auto race = std::make_shared<Race>();
  sem_init(&race->prize, 0, 1);
  std::future<int> winner = race->winner.get_future();
  for (int i = 0; i < kStreams; ++i) {
    CUDA_CHECK(cudaLaunchHostFunc(streams[i], finish, new Ticket{race, i}));
  }
  return winner.get();
}
