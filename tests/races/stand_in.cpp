#include "stand_in.hpp"

#include <dlfcn.h>
#include <sanitizer.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <thread>

using namespace synclab::races;

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr): NVIDIA's names and
// handles.
struct CUgraphNode_st {
  const char* name;
  std::vector<stand_in::Touch> touches;
  std::vector<CUgraphNode> after;
};
struct CUgraph_st {
  std::vector<CUgraphNode> nodes;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUevent_st {
  CUgraph capture = nullptr;
  std::vector<CUgraphNode> frontier;
};
struct CUstream_st : CUevent_st {
  unsigned flags = 0;
};

namespace {

Sanitizer_CallbackFunc callback = nullptr;
auto* const kContext = reinterpret_cast<CUcontext>(8);
auto* const kModule = reinterpret_cast<CUmodule>(16);
auto* const kCollector = reinterpret_cast<CUfunction>(24);
CUstream_st legacy;
Word argument = 0;  // Of the patch, for the launch in hand.
std::map<unsigned, std::vector<stand_in::Touch>> footprints;
std::list<std::function<void()>> unfinished;
bool holds_back = false;
Word ring_head = 0;
std::map<std::string, unsigned> ids;

CUstream_st& stream_of(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY ? legacy : *stream;
}

template <typename Data>
void tell(Sanitizer_CallbackDomain domain, unsigned id, const Data& data) {
  if (callback != nullptr) {
    callback(nullptr, domain, id, &data);
  }
}

// Each argument takes a word, as they do in the calls that are made here.
template <typename Body, typename... Arguments>
CUresult call(const char* name, Body body, Arguments... arguments) {
  const unsigned id = ids.emplace(name, ids.size() + 1).first->second;
  std::vector<Word> words{(Word)arguments...};  // NOLINT(google-readability-casting)
  const CUresult result = CUDA_SUCCESS;
  Sanitizer_CallbackData data{SANITIZER_API_ENTER, name, words.data(), &result, nullptr, kContext};
  tell(SANITIZER_CB_DOMAIN_DRIVER_API, id, data);
  if constexpr (std::is_invocable_v<Body>) {
    body();
  } else {
    body(words);
  }
  data.callbackSite = SANITIZER_API_EXIT;
  tell(SANITIZER_CB_DOMAIN_DRIVER_API, id, data);
  return result;
}

void finish() {
  for (; !unfinished.empty(); unfinished.pop_front()) {
    unfinished.front()();
  }
}

char* map(std::size_t bytes) {
  return static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

void tell_of_memory(unsigned id, const void* address, std::size_t bytes) {
  Sanitizer_ResourceMemoryData data{};
  data.address = reinterpret_cast<Word>(address);
  data.size = bytes;
  tell(SANITIZER_CB_DOMAIN_RESOURCE, id, data);
}

Sanitizer_LaunchData launch_of(const char* name) {
  Sanitizer_LaunchData data{};
  data.context = kContext;
  data.module = kModule;
  data.function = reinterpret_cast<CUfunction>(const_cast<char*>(name));  // NOLINT(*-const-cast)
  data.functionName = name;
  return data;
}

void put(Ring& ring, Key key, Extent extent, Word constant) {
  while (ring_head + Ring::kHeader - __atomic_load_n(&ring.tail, __ATOMIC_ACQUIRE) > Ring::kWords) {
    std::this_thread::yield();
  }
  ring.words[(ring_head + 1) % Ring::kWords] = extent.packed();
  ring.words[(ring_head + 2) % Ring::kWords] = constant;
  __atomic_store_n(&ring.words[ring_head % Ring::kWords], key.bits, __ATOMIC_RELEASE);
  ring_head += Ring::kHeader;
}

void collect(Ring& ring, unsigned first, unsigned count) {
  constexpr Word kLast = (Word{1} << kPageShift) - 1;
  for (unsigned tag = first; tag < first + count; ++tag) {
    for (const auto& [begin, bytes, use, value] : footprints[tag]) {
      const bool stores = use == Use::write || use == Use::signal;
      const Word constant = value < 0 ? ~Word{0} : constant_of(value * 0x0101010101010101ULL);
      for (Word at = reinterpret_cast<Word>(begin), end = at + bytes; at < end;
           at = (at | kLast) + 1) {
        const auto last = static_cast<unsigned>(std::min(end - 1, at | kLast) & kLast);
        put(ring, Key::of(tag, 0, use, 0, at >> kPageShift),
            {static_cast<unsigned>(at & kLast), last, 0, false, false}, stores ? constant : 0);
      }
    }
    footprints.erase(tag);
  }
  put(ring, Key::of(first, 0, Use::read, 0, 0), {0, 0, 0, true, false}, 0);
}

CUresult copy(const char* name, CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  Sanitizer_MemcpyData data{};
  data.dstAddress = to;
  data.srcAddress = from;
  data.size = data.width = bytes;
  data.height = data.depth = 1;
  return call(
      name, [&] { tell(SANITIZER_CB_DOMAIN_MEMCPY, SANITIZER_CBID_MEMCPY_STARTING, data); }, to,
      from, bytes, stream);
}

template <typename T>
CUresult give(T* target, T value) {
  *target = value;
  return CUDA_SUCCESS;
}

CUresult list(const std::vector<CUgraphNode>& nodes, CUgraphNode* target, size_t* count) {
  std::copy_n(nodes.begin(), target != nullptr ? nodes.size() : 0, target);
  return give(count, nodes.size());
}

}  // namespace

void stand_in::launch(const char* name, CUstream stream, const std::vector<Touch>& touches,
                      bool is_slow) {
  const void* first = touches.front().begin;
  void* parameter = static_cast<void*>(&first);
  holds_back = is_slow;
  call(
      "cuLaunchKernel",
      [&] {
        if (CUstream_st& queue = stream_of(stream); queue.capture != nullptr) {
          queue.frontier = {new CUgraphNode_st{name, touches, queue.frontier}};
          queue.capture->nodes.push_back(queue.frontier[0]);
        } else {
          tell(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, launch_of(name));
          footprints[Key{argument}.tag()] = touches;
        }
      },
      name, 0, 0, 0, 0, stream, &parameter, 0);
  holds_back = false;
}

SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle*, Sanitizer_CallbackFunc given,
                                   void*) {
  const bool refuses = std::getenv("STAND_IN_REFUSES") != nullptr;
  callback = refuses ? nullptr : given;
  return refuses ? SANITIZER_ERROR_MAX_LIMIT_REACHED : SANITIZER_SUCCESS;
}
SanitizerResult sanitizerSetLaunchCallbackData(Sanitizer_LaunchHandle, CUfunction,
                                               Sanitizer_StreamHandle, const void* data) {
  argument = reinterpret_cast<Word>(data);
  return SANITIZER_SUCCESS;
}
SanitizerResult sanitizerEnableDomain(uint32_t, Sanitizer_SubscriberHandle,
                                      Sanitizer_CallbackDomain) {
  return {};
}
SanitizerResult sanitizerEnableCallback(uint32_t, Sanitizer_SubscriberHandle,
                                        Sanitizer_CallbackDomain, Sanitizer_CallbackId) {
  return {};
}
SanitizerResult sanitizerAddPatchesFromFile(const char*, CUcontext) { return {}; }
SanitizerResult sanitizerPatchInstructions(Sanitizer_InstructionId, CUmodule, const char*) {
  return {};
}
SanitizerResult sanitizerPatchModule(CUmodule) { return {}; }

CUresult cuInit(unsigned) {
  if (const char* path = std::getenv("CUDA_INJECTION64_PATH")) {
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the driver does so too.
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  }
  Sanitizer_ResourceModuleData module{kContext, kModule, 4, "\177ELF", nullptr};
  tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED, module);
  return CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) { return give(version, 13000); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  return give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0);
}
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::strncpy(name, "a stand-in", size);
  return CUDA_SUCCESS;
}
CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext) { return give(device, 0); }
CUresult cuStreamGetDevice(CUstream, CUdevice* device) { return give(device, 0); }
CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) { return give(flags, stream->flags); }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode*) { return {}; }
CUresult cuModuleLoad(CUmodule*, const char*) { return {}; }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char*) {
  return give(function, kCollector);
}
CUresult cuMemHostRegister(void*, size_t, unsigned) { return {}; }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* host, unsigned) {
  return give(address, reinterpret_cast<CUdeviceptr>(host));
}
CUresult cuMemGetInfo(size_t* available, size_t* total) {
  return give(available, *total = size_t{8} << 30U);
}
CUresult cuFuncGetParamInfo(CUfunction, size_t index, size_t* offset, size_t* size) {
  *offset = 0;
  return index == 0 ? give(size, sizeof(void*)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, CUstream, void** given, void**) {
  unfinished.emplace_back(
      [ring = *static_cast<Ring**>(given[1]), first = *static_cast<unsigned*>(given[2]),
       count = *static_cast<unsigned*>(given[3])] { collect(*ring, first, count); });
  if (!holds_back) {
    unfinished.back()();
    unfinished.pop_back();
  }
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  tell_of_memory(SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC,
                 *reinterpret_cast<char**>(address) = map(bytes), bytes);
  return CUDA_SUCCESS;
}
// As the driver does, it puts small buffers on one page.
CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned) {
  static char* next = map(std::size_t{1} << 26U);
  *address = next;
  next += (bytes + 511) / 512 * 512;
  return call(
      "cuMemHostAlloc",
      [&] { tell_of_memory(SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC, *address, bytes); }, address);
}
// Its pool has one block.
CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  static const auto kBlock = reinterpret_cast<CUdeviceptr>(map(std::size_t{1} << 20U));
  return call("cuMemAllocAsync", [&] { *address = kBlock; }, address, bytes, stream);
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return call("cuMemFreeAsync", [] {}, address, stream);
}
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy("cuMemcpy", to, from, bytes, nullptr);
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy("cuMemcpyAsync", to, from, bytes, stream);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  Sanitizer_MemsetData data{};
  data.address = to;
  data.width = bytes;
  data.height = data.elementSize = 1;
  data.value = value;
  return call(
      "cuMemsetD8Async",
      [&] { tell(SANITIZER_CB_DOMAIN_MEMSET, SANITIZER_CBID_MEMSET_STARTING, data); }, to, value,
      bytes, stream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return call("cuStreamCreate", [&] { (*stream = new CUstream_st)->flags = flags; }, stream, flags);
}
CUresult cuStreamDestroy(CUstream stream) {
  return call("cuStreamDestroy_v2", [] {}, stream);
}
CUresult cuStreamSynchronize(CUstream stream) {
  return call("cuStreamSynchronize", finish, stream);
}
CUresult cuStreamQuery(CUstream stream) { return call("cuStreamQuery", finish, stream); }
CUresult cuCtxSynchronize() { return call("cuCtxSynchronize", finish); }
CUresult cuEventCreate(CUevent* event, unsigned) { return give(event, new CUevent_st); }
CUresult cuEventSynchronize(CUevent event) { return call("cuEventSynchronize", finish, event); }
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call("cuEventRecord", [&] { *event = stream_of(stream); }, event, stream);
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return call(
      "cuStreamWaitEvent",
      [&] {
        CUstream_st& queue = stream_of(stream);
        queue.capture = event->capture;
        queue.frontier.insert(queue.frontier.end(), event->frontier.begin(), event->frontier.end());
      },
      stream, event);
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return call(
      "cuLaunchHostFunc",
      [](const std::vector<Word>& given) {
        unfinished.emplace_back([given] {
          std::thread(reinterpret_cast<CUhostFn>(given[1]), reinterpret_cast<void*>(given[2]))
              .join();
        });
      },
      stream, function, data);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return give(&stream->capture, new CUgraph_st);
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  *graph = stream->capture;
  return give<CUgraph>(&stream->capture, nullptr);
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return give(status, stream_of(stream).capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                           : CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t*,
                                CUgraph*, const CUgraphNode** last, const CUgraphEdgeData**,
                                size_t* count) {
  *last = stream->frontier.data();
  *count = stream->frontier.size();
  return cuStreamIsCapturing(stream, status);
}
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return list(graph->nodes, nodes, count);
}
CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData*,
                                    size_t* count) {
  return list(node->after, nodes, count);
}
CUresult cuGraphNodeGetType(CUgraphNode, CUgraphNodeType* type) {
  return give(type, CU_GRAPH_NODE_TYPE_KERNEL);
}
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* launch) {
  return give(&launch->func, launch_of(node->name).function);
}
CUresult cuFuncGetName(const char** name, CUfunction function) {
  return give(name, reinterpret_cast<const char*>(function));
}
// A launch names copies of the nodes, as it does once the graph is destroyed.
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  *executable = new CUgraphExec_st;
  for (CUgraphNode node : graph->nodes) {
    (*executable)->nodes.push_back(new CUgraphNode_st(*node));
  }
  tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED,
       Sanitizer_GraphExecData{graph, *executable, 0, 0, nullptr});
  return CUDA_SUCCESS;
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return call(
      "cuGraphLaunch",
      [&] {
        for (CUgraphNode node : executable->nodes) {
          Sanitizer_GraphNodeLaunchData data{};
          data.node = node;
          data.launchData = launch_of(node->name);
          tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, data);
          footprints[Key{argument}.tag()] = node->touches;
        }
      },
      executable, stream);
}
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
