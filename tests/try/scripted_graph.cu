// Builds the graph that its input describes, and launches it twice. "N kind word" adds a node that
// reads (R) or writes (W) a word, in a child graph if the letter is small. "E from to" adds an
// edge.
#include <cstdio>
#include <vector>

__global__ void use(int* word, bool write) {
  if (write) {
    *word = 1;
  } else if (*word == 7) {
    __trap();
  }
}

int main() {
  int* words;
  cudaMalloc(&words, 3 * sizeof(int));
  cudaMemset(words, 0, 3 * sizeof(int));
  cudaGraph_t graph, child;
  cudaGraphCreate(&graph, 0);
  std::vector<cudaGraphNode_t> nodes;
  char kind;
  for (int item; std::scanf(" N %c %d", &kind, &item) == 2;) {
    int* word = words + item;
    bool write = kind == 'W' || kind == 'w';
    void* arguments[] = {&word, &write};
    const cudaKernelNodeParams kernel{(void*)use, 1, 1, 0, arguments, nullptr};
    const bool is_child = kind == 'r' || kind == 'w';
    cudaGraphCreate(&child, 0);
    cudaGraphAddKernelNode(&nodes.emplace_back(), is_child ? child : graph, nullptr, 0, &kernel);
    if (is_child) cudaGraphAddChildGraphNode(&nodes.back(), graph, nullptr, 0, child);
  }
  for (int from, to; std::scanf(" E %d %d", &from, &to) == 2;) {
#if CUDART_VERSION >= 13000
    cudaGraphAddDependencies(graph, &nodes[from], &nodes[to], nullptr, 1);
#else
    cudaGraphAddDependencies(graph, &nodes[from], &nodes[to], 1);
#endif
  }
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, nullptr);
  cudaGraphLaunch(executable, cudaStreamPerThread);
  cudaDeviceSynchronize();
}
