#include "kernels.hpp"

#include <cstring>
#include <optional>
#include <utility>

#include "../../shared/bits.hpp"
#include "sites.hpp"

namespace synclab::races {
namespace {

constexpr std::uint64_t kLargestLock = 16;

struct PlainLaunch {
  CUfunction function;
  std::array<unsigned, 7> shape;
  CUstream stream;
  void** parameters;
  void** extra;  // A cooperative launch has none.
};
struct ConfiguredLaunch {
  const CUlaunchConfig* config;
  CUfunction function;
  void** parameters;
  void** extra;
};

struct InHand {
  std::optional<Batch> batch;
  std::shared_ptr<Launch> launch;
  std::optional<Pieces> reused;
};
thread_local InHand* in_hand = nullptr;  // Never destroyed: CUDA is called from destructors too.

std::pair<void**, void**> lists_of(const Call& call) {
  if (call.is("cuLaunchKernelEx")) {
    return {call.as<ConfiguredLaunch>().parameters, call.as<ConfiguredLaunch>().extra};
  }
  const auto& launch = call.as<PlainLaunch>();
  return {launch.parameters, call.is("cuLaunchKernel") ? launch.extra : nullptr};
}

// They fire before the kernel ends. Taking them for its end can hide a race, but not make one up.
void record_early_events(State& state, const Call& call, const Work& work) {
  const CUlaunchConfig* config =
      call.is("cuLaunchKernelEx") ? call.as<ConfiguredLaunch>().config : nullptr;
  for (unsigned index = 0; config != nullptr && index < config->numAttrs; ++index) {
    const CUlaunchAttribute& attribute = config->attrs[index];
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
        attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
      state.streams.events[attribute.value.programmaticEvent.event] = {work.clock, work.stream};
      state.findings.not_seen("order", work.site, work.name);
    }
  }
}

std::string arguments_of(const Kernel& kernel, void** parameters, void** extra) {
  std::string bytes;
  for (const auto& [offset, size] : kernel.parameters) {
    if (parameters != nullptr) {
      bytes.resize(offset);
      bytes.append(static_cast<const char*>(*parameters++), size);
    }
  }
  const char* packed = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    // NOLINTBEGIN(performance-no-int-to-ptr): cuda.h's names are numbers.
    packed = *extra == CU_LAUNCH_PARAM_BUFFER_POINTER ? static_cast<char*>(extra[1]) : packed;
    size = *extra == CU_LAUNCH_PARAM_BUFFER_SIZE ? *static_cast<std::size_t*>(extra[1]) : size;
    // NOLINTEND(performance-no-int-to-ptr)
  }
  return packed != nullptr ? std::string(packed, size) : bytes;
}

Word key_of(const Kernel& kernel, const Sanitizer_LaunchData& data, const std::string& arguments) {
  Word key = mix(std::hash<std::string>()(arguments), reinterpret_cast<Address>(kernel.name));
  for (const unsigned extent : {data.gridDim_x, data.gridDim_y, data.gridDim_z, data.blockDim_x,
                                data.blockDim_y, data.blockDim_z}) {
    key = mix(key, extent);
  }
  return mix(key, reinterpret_cast<Address>(data.function)) | 1U;
}

// Until its footprint comes, a kernel may use any pinned buffer that an argument points into.
Pieces pinned_among(const std::string& arguments, Buffers& buffers) {
  Pieces pieces;
  for (std::size_t offset = 0; offset + sizeof(Address) <= arguments.size(); offset += 8) {
    const Buffer* buffer = buffers.at(field<Address>(arguments.data(), offset));
    if (buffer != nullptr && buffer->side == Side::pinned) {
      pieces.emplace_back(*buffer, Use::write);
    }
  }
  return pieces;
}

}  // namespace

Batch::Batch(CUcontext context, unsigned kernels)
    : context_(context), collector_(collector_of(context)), room_(std::min(kernels, kTags / 4)) {
  static unsigned next = 1;
  const Locked state;
  for (bool is_taken = true; is_taken;) {  // By a kernel that has run since the tags last came by.
    first_ = next + room_ < kTags ? next : 1;
    next = first_ + room_;
    const auto later = state->in_flight.lower_bound(next);
    is_taken = later != state->in_flight.begin() &&
               std::prev(later)->first + std::prev(later)->second.size() > first_;
  }
}

std::shared_ptr<Launch> Batch::begin(const Sanitizer_LaunchData& data, bool is_marked) {
  auto launch =
      std::make_shared<Launch>(Launch{data.function, data.module, interned(data.functionName)});
  launch->blocks = std::uint64_t{data.gridDim_x} * data.gridDim_y * data.gridDim_z;
  is_marked = is_marked && collector_ && used_ < room_ && data.context == context_;
  const Word argument = is_marked ? collector_->table.packed(first_ + used_) : 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the patch takes it apart again.
  const auto* pointer = reinterpret_cast<const void*>(argument);
  if (sanitizerSetLaunchCallbackData(data.hLaunch, data.function, data.hStream, pointer) ==
          SANITIZER_SUCCESS &&
      is_marked) {
    launch->tag = first_ + used_++;
  }
  return launch;
}

void Batch::read_arguments(Launch& launch, void** parameters, void** extra) {
  launch.kernel = look_up_kernel(launch.function, launch.module, launch.name);
  launch.arguments = arguments_of(*launch.kernel, parameters, extra);
}

WorkPtr Batch::add(State& state, Work work, const std::shared_ptr<Launch>& launch) {
  work.kind = Kind::kernel;
  work.name = launch->name;
  const auto item = state.add(std::move(work), {}, false);
  item->launch = launch;
  if (launch->kernel->code.loads_tensors || launch->kernel->code.stores_tensors) {
    launch->maps = maps_among(launch->arguments, state.buffers);
  }
  if (launch->tag == 0) {
    complete(state, *item, {}, {}, "kernel");
    return item->work;
  }
  launch->pinned = pinned_among(launch->arguments, state.buffers);
  state.watch(*item->work, launch->pinned, true);
  state.in_flight[first_].push_back(item);
  return item->work;
}

void Batch::collect(CUstream stream) {
  if (used_ != 0 && !collector_->follow(stream, first_, used_)) {
    const Locked state;
    for (const auto item : state->in_flight[first_]) {
      complete(*state, *item, {}, {}, "kernel");
    }
    state->in_flight.erase(first_);
  }
}

void before_launch(Call& call) {
  in_hand = in_hand != nullptr ? in_hand : new InHand;
  *in_hand = {};
  in_hand->batch.emplace(call.context, 1);
}

void on_launch(const Sanitizer_LaunchData& data) {
  const Call* call = current_call;
  if (call == nullptr || call->stream == nullptr || in_hand == nullptr || !in_hand->batch ||
      in_hand->launch) {
    sanitizerSetLaunchCallbackData(data.hLaunch, data.function, data.hStream, nullptr);
    const Site site = site_here();
    const char* name = interned(data.functionName);
    Locked()->findings.not_seen("kernel", site, name);
    return;
  }
  Word key = 0;
  if (const KernelPtr kernel = known_kernel(data.function)) {
    const auto [parameters, extra] = lists_of(*call);
    key = key_of(*kernel, data, arguments_of(*kernel, parameters, extra));
    const Locked state;
    const Pieces* pieces = state->repeats.footprint_of(key);
    if (pieces != nullptr && state->streams.is_alone(*call->stream)) {
      in_hand->reused = *pieces;
    }
  }
  in_hand->launch = in_hand->batch->begin(data, !in_hand->reused);
  in_hand->launch->key = key;
}

void after_launch(Call& call) {
  InHand done = std::exchange(*in_hand, {});
  const Site site = site_of_launch();
  if (!done.launch || !done.batch) {
    Locked()->findings.not_seen("kernel", site);
    return;
  }
  const auto [parameters, extra] = lists_of(call);
  Batch::read_arguments(*done.launch, parameters, extra);
  {
    const Locked state;
    const bool is_alone = state->streams.is_alone(*call.stream);
    Work work = state->streams.next_in(*call.stream);
    work.site = site;
    work.kind = Kind::kernel;
    work.name = done.launch->name;
    if (done.reused && !is_alone) {  // Another thread has queued work meanwhile.
      state->findings.not_seen("repeat", site, work.name);
    }
    state->findings.repeats += done.reused ? 1 : 0;
    const WorkPtr added = done.reused ? state->add(std::move(work), std::move(*done.reused))->work
                                      : done.batch->add(*state, std::move(work), done.launch);
    record_early_events(*state, call, *added);
    state->repeats.launched(done.launch->key, added, is_alone, done.reused.has_value());
  }
  done.batch->collect(call.handle);
}

void add_record(const Launch& launch, Record record, Pieces& pieces,
                std::vector<TensorMap>& loaded) {
  if (record.key.use() == Use::tensor_load) {
    loaded.push_back(field<TensorMap>(record.words.data(), 0));
    return;
  }
  const std::size_t before = pieces.size();
  add_record(record.key, record.extent, std::move(record.words), record.constant, record.sum,
             pieces);
  // An older library does not say what is volatile. Take it of lone words, in a kernel that has
  // any.
  const bool may_be_flag = !kSeesMore && record.key.is_lone();
  const Code& code = launch.kernel->code;
  for (std::size_t index = before; index < pieces.size(); ++index) {
    Piece& piece = pieces[index];
    const bool is_small = piece.size() <= kLargestFlags;
    if (piece.use == Use::poll || (piece.use == Use::read && may_be_flag && code.polls)) {
      piece.use = is_small ? Use::poll : Use::read;
    } else if (piece.use == Use::signal ||
               (piece.use == Use::write && may_be_flag && code.signals)) {
      piece.use = is_small ? Use::signal : Use::write;
    }
  }
}

void complete(State& state, Item& item, Pieces pieces, const std::vector<TensorMap>& loaded,
              const char* gap) {
  const Launch& launch = *item.launch;
  const Kernel& kernel = *launch.kernel;
  const Work& work = *item.work;
  for (Piece& piece : pieces) {
    piece.may_be_lock =
        piece.use == Use::atomic && piece.size() <= kLargestLock && kernel.code.synchronizes;
    // What it also reads as data is no flag.
    if (piece.use == Use::poll &&
        std::any_of(pieces.begin(), pieces.end(), [&](const Piece& other) {
          return other.use == Use::read && !other.bits && other.holds(piece);
        })) {
      piece.use = Use::read;
    }
  }
  pieces.insert(pieces.end(), kernel.constants.begin(), kernel.constants.end());
  const bool has_maps = add_tensors(
      {work.name, kernel.code, launch.blocks, launch.maps, kSeesMore ? &loaded : nullptr}, pieces);
  if (gap == nullptr) {
    gap = !kernel.is_patched ? "kernel" : !has_maps ? "tensor_copies" : nullptr;
  }
  bool uses_pinned = false;
  for (const Piece& piece : pieces) {
    if (state.buffers.side_of(piece.begin) == Side::pinned) {
      uses_pinned = true;
      const bool was_watched = std::any_of(launch.pinned.begin(), launch.pinned.end(),
                                           [&](const Piece& guess) { return guess.meets(piece); });
      gap = gap == nullptr && !was_watched ? "host_indirect" : gap;
    }
  }
  if (gap != nullptr) {
    state.findings.not_seen(gap, work.site, work.name);
  } else if (launch.key != 0 && !uses_pinned && launch.pinned.empty()) {
    state.repeats.learn(launch.key, pieces);
  }
  state.watch(work, pieces, false);
  state.pages.drop_guesses(work);
  item.pieces = std::move(pieces);
  item.is_ready = true;
  item.launch = nullptr;
}

}  // namespace synclab::races
