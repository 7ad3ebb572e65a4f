#include "common/child.hpp"
#include "experiments.hpp"

int main(int argc, char** argv) {
  if (const auto status = lab::serve_as_child(argc, argv, lab::queues_in_child)) {
    return *status;
  }
  return lab::run_lab(argc, argv, "11_stream_order",
                      "How do you make one stream wait for another, and what goes wrong?",
                      [](lab::Lab& lab) {
                        lab::add_order(lab);
                        lab::add_cost(lab);
                        lab::add_queues(lab);
                        lab::add_priorities(lab);
                        lab::add_pool(lab);
                        lab::add_capture(lab);
                      });
}
