#include "experiments.hpp"

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "01_memcpy", "When is cudaMemcpyAsync really asynchronous?",
                      [](lab::Lab& lab) {
                        lab::add_copies(lab);
                        lab::add_thread_a(lab);
                      });
}
