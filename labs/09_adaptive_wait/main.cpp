#include "experiments.hpp"

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "09_adaptive_wait",
                      "Can a wait wake like Spin and cost like BlockingSync?", [](lab::Lab& lab) {
                        lab::add_workloads(lab);
                        lab::add_awkward_work(lab);
                        lab::add_learning(lab);
                      });
}
