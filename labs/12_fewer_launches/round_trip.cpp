// The host needs each answer before it can ask again. How short can one job's round trip be?
#include <optional>

#include "experiments.hpp"
#include "jobs.hpp"

namespace lab {
namespace {

enum class Way : std::uint8_t { blocking_sync, spinning_sync, mapped_flag, resident };
constexpr std::array kNames{"blocking_sync", "spinning_sync", "mapped_flag", "resident"};

// A kernel that is running and listening, for as long as this lives.
class Resident : Immovable {
 public:
  explicit Resident(Mailbox* mailbox) : mailbox_(mailbox) {
    mailbox->question = 0;
    mailbox->answer = 0;
    resident_kernel(stream_, mailbox, Gate::kLongest);
    spin_until("the resident kernel to start",
               [&] { return mailbox->answer != 0 || CUDA_READY(cudaStreamQuery(stream_)); });
  }
  ~Resident() { mailbox_->question = Mailbox::kQuit; }

 private:
  Mailbox* mailbox_;
  Stream stream_{cudaStreamNonBlocking};
};

void ask(Trial& trial, Way way) {
  need_async_launches();
  const ScopedMode mode(way == Way::blocking_sync ? Mode::blocking : Mode::spin);
  const Mapped<Mailbox> mailbox;
  const Stream stream(cudaStreamNonBlocking);
  job_kernel(stream, mailbox.get(), 0);
  CUDA_CHECK(cudaStreamSynchronize(stream));
  std::optional<Resident> resident;
  if (way == Way::resident) {
    resident.emplace(mailbox.get());
  }

  Word question = 0;
  const CpuMeter meter;
  for (auto _ : trial) {
    ++question;
    const Instant begin = now();
    if (resident) {
      mailbox->question = question;
    } else {
      job_kernel(stream, mailbox.get(), question);
    }
    if (way == Way::blocking_sync || way == Way::spinning_sync) {
      CUDA_CHECK(cudaStreamSynchronize(stream));
    } else {
      spin_until("the answer", [&] { return mailbox->answer != question; });
    }
    trial.sample("round_trip_us", now() - begin);
    require(mailbox->answer == question + 1, "the job gave a wrong answer");
  }
  const CpuUse cpu = meter.read();
  trial.set("cpu_us", cpu.process / trial.iterations());
}

// A resident kernel holds its place even with nothing to do. What does other work lose by that?
void work_beside(Trial& trial, bool has_resident, unsigned waves) {
  need_async_launches();
  const ScopedMode mode(Mode::spin);
  const Mapped<Mailbox> mailbox;
  const Stream stream(cudaStreamNonBlocking);
  Grid grid = one_wave();
  grid.blocks *= waves;
  std::optional<Resident> resident;
  if (has_resident) {
    resident.emplace(mailbox.get());
  }
  for (auto _ : trial) {
    trial.sample("work_us", time_of([&] {
                   spin_grid_kernel(stream, grid, Micros(1ms) / waves);
                   CUDA_CHECK(cudaStreamSynchronize(stream));
                 }));
  }
}

}  // namespace

void add_round_trip(Lab& lab) {
  auto& trips = lab.experiment("round_trip", "How long from asking the GPU to having its answer?",
                               {"round_trip_us", tail("round_trip_us"), "cpu_us"});
  for (const Way way : {Way::blocking_sync, Way::spinning_sync, Way::mapped_flag, Way::resident}) {
    trips.add({{"way", kNames.at(static_cast<int>(way))}}, lab.count(200),
              [=](Trial& trial) { ask(trial, way); });
  }

  auto& beside = lab.experiment(
      "beside",
      "A kernel fills the GPU for 1 ms, in one wave of blocks or in 20. How long does it take "
      "beside an idle resident kernel?",
      {"work_us"});
  beside.as_grid();
  for (const bool has_resident : {false, true}) {
    for (const unsigned waves : {1, 20}) {
      beside.add({{"resident", has_resident ? "yes" : "no"}, {"waves", waves}}, 5,
                 [=](Trial& trial) { work_beside(trial, has_resident, waves); });
    }
  }
}

}  // namespace lab
