#include "common/child.hpp"
#include "experiments.hpp"

int main(int argc, char** argv) {
  const auto in_child = [](const std::vector<int>& arguments) {
    return arguments.size() == 1 ? lab::load_in_child(arguments[0] != 0)
                                 : lab::interrogate_in_child(arguments);
  };
  if (const auto status = lab::serve_as_child(argc, argv, in_child)) {
    return *status;
  }
  return lab::run_lab(argc, argv, "06_hidden_syncs",
                      "Which calls wait for the GPU unasked, and what happens when nothing does?",
                      [](lab::Lab& lab) {
                        lab::add_census(lab);
                        lab::add_loading(lab);
                        lab::add_races(lab);
                        lab::add_early_return(lab);
                      });
}
