#include "python_stack.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>

#include "bits.hpp"

namespace synclab {
namespace {

using Object = const void*;

// Offsets in CPython's own structures, on 64-bit machines. A test runs each version that it finds.
// clang-format off
#define SYNCLAB_OFFSETS(X)                                                                   \
  X(threads)                            /* In the interpreter: its first thread's state */   \
  X(tid) X(frame)                       /* In a thread's state. 3.10 has no tid */           \
  X(previous) X(code) X(instruction) X(owner)              /* In a frame */                  \
  X(file) X(name) X(lines) X(first_line) X(flags)          /* In a code object */            \
  X(instructions)                       /* The same. 0 where a frame has an index */         \
  X(ascii) X(wide)                      /* Where a string's characters begin */
// clang-format on
struct Layout {
  int version;
  int inner_frame;  // Where `frame` leads to a C frame: in that. Otherwise -1.
#define SYNCLAB_OFFSET(name) std::size_t name;
  SYNCLAB_OFFSETS(SYNCLAB_OFFSET)
};
constexpr std::array<Layout, 4> kLayouts{{
    {310, -1, 8, 0, 24, 24, 32, 96, 0, 104, 112, 120, 40, 36, 0, 48, 72},
    {311, 8, 16, 160, 56, 48, 32, 56, 0, 112, 128, 136, 72, 48, 184, 48, 72},
    {312, 0, 72, 144, 56, 8, 0, 56, 70, 112, 128, 136, 68, 48, 192, 40, 56},
    {313, -1, 7344, 160, 72, 8, 0, 56, 70, 112, 128, 136, 68, 48, 200, 40, 56},
}};

// Later versions publish their offsets at the start of _PyRuntime, for debuggers. These are the
// places of ours in that table, which is the same in all of a version's releases.
struct Published {
  int version;
  std::size_t frame, tid, of_frames, of_code, ascii;
};
constexpr std::array<Published, 2> kPublished{{
    {314, 26, 28, 32, 40, 80},
    {315, 26, 31, 40, 48, 92},
}};

Layout published_layout(const Published& at, Object runtime) {
  const auto entry = [runtime](std::size_t index) {
    return field<std::size_t>(runtime, 8 * index);
  };
  Layout found{};
  found.version = at.version;
  found.inner_frame = -1;
  found.threads = entry(9);
  found.tid = entry(at.tid);
  found.frame = entry(at.frame);
  found.previous = entry(at.of_frames);
  found.code = entry(at.of_frames + 1);
  found.instruction = entry(at.of_frames + 2);
  found.owner = entry(at.of_frames + 4);
  found.file = entry(at.of_code);
  found.name = entry(at.of_code + 2);
  found.lines = entry(at.of_code + 3);
  found.first_line = entry(at.of_code + 4);
  found.flags = entry(at.of_code + 5) - sizeof(int);  // They come before the count of arguments.
  found.instructions = entry(at.of_code + 8);
  found.ascii = entry(at.ascii);
  found.wide = found.ascii + 2 * sizeof(void*);
  return found;
}

constexpr std::size_t kType = 8, kLength = 16, kHash = 24, kState = 32;
constexpr char kOwnedByInterpreter = 3;
constexpr std::uintptr_t kTags = 3;  // From 3.14 on, in a frame's pointer to its code.
constexpr unsigned kTakesAnything = 4U | 8U, kNested = 16;  // A code object's flags.
constexpr int kDeepest = 200;
constexpr std::array kInstalled{"/site-packages/", "/dist-packages/", "/lib/python3.",
                                "/lib64/python3.", "<frozen ",        "/torchinductor_",
                                "<eval_with_key>"};

const Layout* layout = nullptr;
int (*is_initialized)() = nullptr;
Object (*thread_state)() = nullptr;
int (*line_at)(Object code, int offset) = nullptr;
Object code_type = nullptr;

class String {
 public:
  explicit String(Object object) {
    const auto state = field<std::uint32_t>(object, kState);
    const bool is_compact = (state & 32U) != 0;
    width_ = state >> 2U & 7U;
    size_ = is_compact ? field<std::size_t>(object, kLength) : 0;
    data_ = static_cast<const char*>(object) + ((state & 64U) != 0 ? layout->ascii : layout->wide);
  }
  std::uint32_t operator()(std::size_t index) const {
    return width_ == 1   ? field<std::uint8_t>(data_, index)
           : width_ == 2 ? field<std::uint16_t>(data_, 2 * index)
                         : field<std::uint32_t>(data_, 4 * index);
  }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  const char* data_;
  std::size_t size_;
  unsigned width_;
};

bool names_installed_code(const String& file) {
  std::array<char, 1024> path{};
  for (std::size_t index = 0; index < std::min(file.size(), path.size() - 1); ++index) {
    path[index] = static_cast<char>(std::min(file(index), 127U));
  }
  return std::any_of(kInstalled.begin(), kInstalled.end(),
                     [&](const char* part) { return std::strstr(path.data(), part) != nullptr; });
}

// An address may be used again for another string, so its length and hash count too.
std::uint64_t identity(Object string) {
  return mix(mix(reinterpret_cast<std::uintptr_t>(string), field<std::uint64_t>(string, kLength)),
             field<std::uint64_t>(string, kHash));
}

bool is_users(Object code) {
  static std::array<std::atomic<std::uint64_t>, 1021> known;  // The lowest bit is the answer.
  const auto* file = field<Object>(code, layout->file);
  const std::uint64_t key = identity(file) | 1U;
  auto& place = known[key % known.size()];
  std::uint64_t entry = place.load(std::memory_order_relaxed);
  if ((entry | 1U) != key) {
    entry = names_installed_code(String(file)) ? key - 1 : key;
    place.store(entry, std::memory_order_relaxed);
  }
  return entry == key;
}

int offset_in(Object frame, Object code) {
  if (layout->instructions == 0) {
    return 2 * field<int>(frame, layout->instruction);
  }
  const char* first = static_cast<const char*>(code) + layout->instructions;
  return static_cast<int>(field<const char*>(frame, layout->instruction) - first);
}

// From 3.12 on, the interpreter has frames of its own, which hold none of the program's code.
bool is_real(Object frame, Object code) {
  const bool is_entry =
      layout->owner != 0 && field<char>(frame, layout->owner) >= kOwnedByInterpreter;
  return !is_entry && code != nullptr && field<Object>(code, kType) == code_type &&
         field<Object>(code, layout->file) != field<Object>(code, layout->name);
}

// A decorator's wrapper takes *args and **kwargs. The user's own is defined inside the decorator.
bool is_wrapper(Object code, bool is_users_code) {
  const unsigned wanted = kTakesAnything | (is_users_code ? kNested : 0);
  return (field<unsigned>(code, layout->flags) & wanted) == wanted;
}

template <typename Function>
bool find(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr;
}

}  // namespace

int find_python() {
  const char* (*get_version)() = nullptr;
  if (!find(get_version, "Py_GetVersion")) {
    return 0;
  }
  char* rest = nullptr;
  const long major = std::strtol(get_version(), &rest, 10);
  const auto version = static_cast<int>(100 * major + std::strtol(rest + 1, nullptr, 10));
  const bool can_read = std::strstr(rest, "free-threading") == nullptr &&
                        find(is_initialized, "Py_IsInitialized") &&
                        find(thread_state, "PyGILState_GetThisThreadState") &&
                        find(line_at, "PyCode_Addr2Line") && find(code_type, "PyCode_Type");
  for (const Layout& known : kLayouts) {
    if (can_read && known.version == version) {
      layout = &known;
    }
  }
  const Object runtime = dlsym(RTLD_DEFAULT, "_PyRuntime");
  for (const Published& known : kPublished) {
    if (can_read && known.version == version && runtime != nullptr &&
        std::memcmp(runtime, "xdebugpy", 8) == 0) {
      static Layout published;
      published = published_layout(known, runtime);
      layout = &published;
    }
  }
  return layout != nullptr ? version : -version;
}

bool describe_python(Text& text) {
  Object (*main_interpreter)() = nullptr;
  if (layout == nullptr || is_initialized() == 0 ||
      !find(main_interpreter, "PyInterpreterState_Main")) {
    return false;
  }
  text.print(R"({"version":%d,"interpreter":%zu,"code_type":%zu,"inner_frame":%d)", layout->version,
             reinterpret_cast<std::uintptr_t>(main_interpreter()),
             reinterpret_cast<std::uintptr_t>(code_type), layout->inner_frame);
#define SYNCLAB_PRINT(name) text.print(R"(,"%s":%zu)", #name, layout->name);
  SYNCLAB_OFFSETS(SYNCLAB_PRINT)
  for (const char* part : kInstalled) {
    text.print(part == kInstalled[0] ? R"(,"installed":["%s")" : R"(,"%s")", part);
  }
  text.print("]}");
  return true;
}

const void* PythonStack::this_thread() {
  return layout != nullptr && is_initialized() != 0 ? thread_state() : nullptr;
}

PythonStack::PythonStack(std::size_t callers, const void* state) {
  Object frame = state != nullptr ? field<Object>(state, layout->frame) : nullptr;
  if (frame != nullptr && layout->inner_frame >= 0) {
    frame = field<Object>(frame, layout->inner_frame);
  }
  for (int depth = 0; frame != nullptr && depth < kDeepest; ++depth) {
    if (ends_in_users_code_ && callers_ == std::min(callers, kMaxCallers)) {
      break;
    }
    const std::uintptr_t untagged = field<std::uintptr_t>(frame, layout->code) & ~kTags;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer with tags.
    const auto* code = reinterpret_cast<Object>(untagged);
    if (ends_in_users_code_) {
      if (is_real(frame, code) && is_users(code) && !is_wrapper(code, true)) {
        frames_[size_++] = {code, offset_in(frame, code)};
        ++callers_;
      }
    } else if (is_real(frame, code) && (size_ == 0 || is_users(code) || !is_wrapper(code, false))) {
      if (size_ == kMaxInner) {
        frames_[size_ - 2] = frames_[size_ - 1];
        --size_;
      }
      frames_[size_++] = {code, offset_in(frame, code)};
      ends_in_users_code_ = is_users(code);
    }
    frame = field<Object>(frame, layout->previous);
  }
}

std::uint64_t PythonStack::hash() const {
  std::uint64_t hash = 0;
  for (std::size_t index = 0; index < size_; ++index) {
    const auto& [code, offset] = frames_[index];
    hash = mix(hash, identity(field<Object>(code, layout->file)));
    hash = mix(hash, identity(field<Object>(code, layout->name)));
    hash = mix(mix(hash, field<unsigned>(code, layout->first_line)), offset);
  }
  return hash;
}

void PythonStack::describe(Text& text) const {
  text.print(R"("users":%s,"callers":%zu,"python":[)", ends_in_users_code_ ? "true" : "false",
             callers_);
  for (std::size_t index = 0; index < size_; ++index) {
    const auto& [code, offset] = frames_[index];
    text.print(index == 0 ? "[" : ",[");
    for (const std::size_t member : {layout->file, layout->name}) {
      const String string(field<Object>(code, member));
      text.quote(string.size(), string);
      text.print(",");
    }
    text.print("%d]", line_at(code, offset));
  }
  text.print("]");
}

}  // namespace synclab
