#include "python_stack.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <initializer_list>

#include "bits.hpp"

namespace synclab {
namespace {

using Object = const void*;

// Offsets in CPython's own structures, on 64-bit machines. A test runs each version that it finds.
struct Layout {
  int version;
  std::size_t frame;  // In the thread's state.
  int inner_frame;    // Where `frame` leads to a C frame: in that. Otherwise -1.
  std::size_t previous, code, instruction;  // In a frame.
  std::size_t file, name, first_line;       // In a code object.
  std::size_t instructions;                 // The same. 0 where a frame has an index into them.
  std::size_t ascii, wide;                  // Where a string's characters begin.
};
constexpr std::array<Layout, 4> kLayouts{{
    {310, 24, -1, 24, 32, 96, 104, 112, 40, 0, 48, 72},
    {311, 56, 8, 48, 32, 56, 112, 128, 72, 184, 48, 72},
    {312, 56, 0, 8, 0, 56, 112, 128, 68, 192, 40, 56},
    {313, 72, -1, 8, 0, 56, 112, 128, 68, 200, 40, 56},
}};
constexpr std::size_t kType = 8, kLength = 16, kHash = 24, kState = 32, kOwner = 70;
constexpr char kOwnedByC = 3;
constexpr int kDeepest = 200;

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
  for (const char* part : {"/site-packages/", "/dist-packages/", "/lib/python3.", "/lib64/python3.",
                           "<frozen ", "/torchinductor_", "<eval_with_key>"}) {
    if (std::strstr(path.data(), part) != nullptr) {
      return true;
    }
  }
  return false;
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
  const bool is_entry = layout->version >= 312 && field<char>(frame, kOwner) == kOwnedByC;
  return !is_entry && code != nullptr && field<Object>(code, kType) == code_type &&
         field<Object>(code, layout->file) != field<Object>(code, layout->name);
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
  return layout != nullptr ? version : -version;
}

PythonStack::PythonStack(std::size_t callers) {
  const Object state = layout != nullptr && is_initialized() != 0 ? thread_state() : nullptr;
  Object frame = state != nullptr ? field<Object>(state, layout->frame) : nullptr;
  if (frame != nullptr && layout->inner_frame >= 0) {
    frame = field<Object>(frame, layout->inner_frame);
  }
  for (int depth = 0; frame != nullptr && depth < kDeepest; ++depth) {
    if (ends_in_users_code_ && callers_ == std::min(callers, kMaxCallers)) {
      break;
    }
    const auto* code = field<Object>(frame, layout->code);
    if (ends_in_users_code_) {
      if (is_real(frame, code) && is_users(code)) {
        frames_[size_++] = {code, offset_in(frame, code)};
        ++callers_;
      }
    } else if (is_real(frame, code)) {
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
