// Lazy loading can hang a program whose kernels wait for one another.
#include "common/child.hpp"
#include "experiments.hpp"
#include "kernels.hpp"

namespace lab {
namespace {

struct Loading {
  const char* name;
  const char* variable;
  bool warms_up;
};
constexpr std::array<Loading, 3> kLoadings{{{"lazy", "CUDA_MODULE_LOADING=LAZY", false},
                                            {"eager", "CUDA_MODULE_LOADING=EAGER", false},
                                            {"warmed_up", "CUDA_MODULE_LOADING=LAZY", true}}};

void first_launch(Trial& trial, const Loading& loading) {
  need_async_launches();
  const std::vector<double> answer = ask_child({loading.warms_up ? 1 : 0}, loading.variable);
  trial.set("hung", answer.at(0));
  trial.set("launch_us", answer.at(1));
}

}  // namespace

// One kernel waits for a flag, which a kernel of another module is to set from another stream. If
// loading that one waits for the first, only the first one's deadline ends it.
std::vector<double> load_in_child(bool warms_up) {
  load_kernels();
  const Mapped<GateFlags> flags(2);
  const Stream waiting(cudaStreamNonBlocking);
  const Stream setting(cudaStreamNonBlocking);
  if (warms_up) {
    setting_kernel(setting, &flags[1].open);
  }
  gate_kernel(waiting, flags.get(), 200ms);
  spin_until("the gate to start",
             [&] { return flags->holding != 0 || CUDA_READY(cudaStreamQuery(waiting)); });
  const Micros launch = time_of([&] { setting_kernel(setting, &flags->open); });
  CUDA_CHECK(cudaDeviceSynchronize());
  return {flags->gave_up != 0 ? 1.0 : 0.0, launch.count()};
}

void add_loading(Lab& lab) {
  auto& loadings = lab.experiment(
      "loading",
      "A kernel waits up to 200 ms for the first launch from another module. Does that ever come?",
      {yes_no("hung"), "launch_us"});
  loadings.once();
  for (const Loading& loading : kLoadings) {
    if (!lab.quick() || !loading.warms_up) {
      loadings.add({{"loading", loading.name}},
                   [=](Trial& trial) { first_launch(trial, loading); });
    }
  }
}

}  // namespace lab
