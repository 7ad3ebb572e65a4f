#include "common/child.hpp"
#include "experiments.hpp"

int main(int argc, char** argv) {
  if (const auto status = lab::serve_as_child(argc, argv, lab::be_the_rival)) {
    return *status;
  }
  return lab::run_lab(argc, argv, "10_host_threads",
                      "What do host threads that share a GPU do to one another?",
                      [](lab::Lab& lab) {
                        lab::add_neighbours(lab);
                        lab::add_scaling(lab);
                        lab::add_host_functions(lab);
                        lab::add_crowds(lab);
                      });
}
