// Gives a confined run files of its own. With a GPU, `synclab try` also runs the program without
// it, in a sandbox that lets it change nothing outside one scratch folder. So that it goes the same
// way all the same, SYNCLAB_PRIVATE_ROOT names a tree in that folder which stands for /.
//
// In that tree, a link whose target starts with /./ is a placeholder for the real file or folder
// there. A folder's placeholder is replaced with a folder of placeholders when something in it is
// to change, and a file's with a copy. Removing, renaming and listing then need nothing further.
// python/synclab/try_/private_files.py makes the tree, and the run starts inside it.
//
// The functions below take the place of the C library's, in libstdc++ too, and call them with paths
// in that tree. What the sandbox refuses is noted beside it, since the run may then go another way.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "../checker/actor.hpp"

// The C library's function of that name.
#define NEXT(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxCopyBytes = 1ULL << 30U;
constexpr int kMaxLinks = 40;
constexpr int kNoSuchCommand = 127;

// What a call does with the last part of its path. `inspects` and `names` take a link as it is.
enum class Use : std::uint8_t { inspects, finds, reads, names, changes, replaces };

thread_local bool t_mapping = false;

const char* private_root() {
  static const char* const kRoot = std::getenv("SYNCLAB_PRIVATE_ROOT");
  return t_mapping ? nullptr : kRoot;
}

// Within it, files are the real ones and no access is checked for races. It keeps errno.
class Mapping {
 public:
  Mapping() { t_mapping = true; }
  ~Mapping() {
    t_mapping = false;
    errno = error_;
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

 private:
  gpuless::Watching runtime_{nullptr};
  int error_ = errno;
};

void note(const char* root, const char* what, const char* name = "") {
  std::ofstream(fs::path(root).replace_filename("refused"), std::ios::app) << what << name << '\n';
}

void note_if(bool refused, const char* what, const char* name = "") {
  if (const char* root = private_root(); refused && root != nullptr) {
    const Mapping mapping;
    note(root, what, name);
  }
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return (path.string() + "/").rfind(folder.string() + "/", 0) == 0;
}

bool is_placeholder(const fs::path& target) { return target.string().rfind("/./", 0) == 0; }

void hold_place(const fs::path& real, const fs::path& entry) {
  std::error_code error;
  const fs::path link = fs::read_symlink(real, error);
  fs::create_symlink(error ? "/." + real.lexically_normal().string() : link.string(), entry, error);
}

// False if it could not, and the placeholder stays.
bool make_private(const fs::path& real, const fs::path& entry, Use use) {
  std::error_code error;
  if (fs::is_directory(real, error)) {
    fs::remove(entry, error);
    fs::create_directory(entry, error);
    for (fs::directory_iterator each(real, error); each != end(each); each.increment(error)) {
      hold_place(each->path(), entry / each->path().filename());
    }
  } else if (use != Use::names) {
    if (!fs::is_regular_file(real, error) ||
        (use == Use::changes && fs::file_size(real, error) > kMaxCopyBytes)) {
      return false;
    }
    fs::remove(entry, error);
    return use == Use::changes ? fs::copy_file(real, entry, error) : std::ofstream(entry).good();
  }
  return true;
}

// Takes an absolute path, within the tree or not, and follows it through the tree.
fs::path private_path(const fs::path& root, fs::path path, Use use, int links = 0) {
  path = path.lexically_normal();
  if (is_within(path, root)) {
    path = "/" + path.string().substr(std::min(path.string().size(), root.string().size() + 1));
  }
  if (is_within(path, root.parent_path()) || is_within(path, "/proc") || is_within(path, "/sys") ||
      (is_within(path, "/dev") && !is_within(path, "/dev/shm"))) {
    return path;
  }
  std::error_code error;
  fs::path real = "/";
  fs::path entry = root;
  for (const fs::path& part : path.relative_path()) {
    const bool is_unlisted = access(real.c_str(), R_OK) != 0;  // As another user's home may be.
    real /= part;
    entry /= part;
    if (is_unlisted && fs::exists(real, error)) {
      hold_place(real, entry);
    }
    const fs::path target = fs::read_symlink(entry, error);
    const std::string rest =
        path.string().substr(std::min(path.string().size(), real.string().size()));
    if (error) {
      continue;
    }
    if (!is_placeholder(target)) {
      const bool stays = rest.empty() && (use == Use::inspects || use == Use::names);
      if (!stays && links < kMaxLinks) {
        return private_path(root, (real.parent_path() / target).string() + rest, use, links + 1);
      }
    } else if (use < Use::names || !make_private(target, entry, rest.empty() ? use : Use::names)) {
      return target.string() + rest;
    }
  }
  return entry;
}

// False for what must not be opened. A run that follows the GPU's may find files that it changed.
bool may_open(const char* root, const fs::path& path) {
  struct stat file{};
  if (!is_placeholder(path) || stat(path.c_str(), &file) != 0) {
    return true;
  }
  const char* since = std::getenv("SYNCLAB_UNCHANGED_SINCE_NS");
  const long long changed = file.st_ctim.tv_sec * 1'000'000'000LL + file.st_ctim.tv_nsec;
  if (since != nullptr && S_ISREG(file.st_mode) && changed >= std::strtoll(since, nullptr, 10)) {
    note(root, "it opened a file that the run on the GPU had changed: ", path.c_str() + 2);
  }
  return !S_ISFIFO(file.st_mode);  // What passes through a pipe passes only once.
}

// A path that the program gave, and its counterpart in the tree.
class Path {
 public:
  Path(const char* name, Use use, int folder = AT_FDCWD) : given_(name) {
    const char* root = private_root();
    if (root == nullptr || name == nullptr || name[0] == '\0') {
      return;
    }
    const Mapping mapping;
    std::error_code error;
    const fs::path start = folder == AT_FDCWD
                               ? fs::current_path(error)
                               : fs::read_symlink("/proc/self/fd/" + std::to_string(folder), error);
    fs::path path = private_path(root, start / name, use);
    if ((use == Use::reads || use >= Use::changes) && !may_open(root, path)) {
      note(root, "it could not use the pipe ", name);
      path /= "none";
    }
    std::snprintf(mapped_, sizeof mapped_, "%s", path.c_str());
  }

  const char* get() const { return mapped_[0] != '\0' ? mapped_ : given_; }

  // Passes on a call's result.
  template <typename Result>
  Result noted(Result result) const {
    bool failed = false;
    if constexpr (std::is_pointer_v<Result>) {
      failed = result == nullptr;
    } else {
      failed = result < 0;
    }
    const bool refused = errno == EROFS || errno == EACCES || errno == EPERM || errno == EXDEV;
    note_if(failed && refused && mapped_[0] != '\0', "it could not use ", given_);
    return result;
  }

 private:
  const char* given_;
  char mapped_[PATH_MAX] = {};
};

Use use_in(const char* mode) {
  return mode[0] == 'w'                        ? Use::replaces
         : std::strpbrk(mode, "a+") != nullptr ? Use::changes
                                               : Use::reads;
}

bool has(int flags, unsigned all) { return (static_cast<unsigned>(flags) & all) == all; }

int open_in(int folder, const char* name, int flags, std::va_list rest) {
  const mode_t mode = has(flags, O_CREAT) || has(flags, O_TMPFILE) ? va_arg(rest, mode_t) : 0;
  const bool writes = has(flags, O_WRONLY) || has(flags, O_RDWR) || has(flags, O_CREAT);
  const Use use = has(flags, O_TRUNC) && !has(flags, O_EXCL) ? Use::replaces
                  : writes                                   ? Use::changes
                  : has(flags, O_NOFOLLOW)                   ? Use::inspects
                                                             : Use::reads;
  const Path path(name, use, folder);
  return path.noted(NEXT(openat)(folder, path.get(), flags, mode));
}

// For mkstemp and mkdtemp, which write the name that they chose into the end of their argument.
template <typename Make>
auto make_unique(char* pattern, Make make) {
  constexpr std::size_t kChosen = 6;
  const Path path(pattern, Use::names);
  char* name = const_cast<char*>(path.get());
  const auto result = path.noted(make(name));
  if (name != pattern && std::strlen(pattern) >= kChosen) {
    std::copy_n(name + std::strlen(name) - kChosen, kChosen,
                pattern + std::strlen(pattern) - kChosen);
  }
  return result;
}

// Commands are confined too, but only paths under the current folder lead them into the tree.
int ended_with(int status) {
  const bool is_absent = WIFEXITED(status) && WEXITSTATUS(status) == kNoSuchCommand;
  note_if(status != 0 && !is_absent && gpuless::t_watched != nullptr,
          "a command that it ran failed");
  return status;
}

int reached(int result, const char* what) {
  note_if(result < 0, "it could not use ", what);
  return result;
}

}  // namespace

// A program may have a variable of one of these names, so each is weak.
#define REPLACES extern "C" [[gnu::weak]]
// A function that needs only another path. `call` has that as `path`.
#define WITH_PATH(use, call)               \
  {                                        \
    const Path mapped(name, Use::use);     \
    const char* const path = mapped.get(); \
    return mapped.noted(call);             \
  }

// NOLINTBEGIN(bugprone-exception-escape)
REPLACES std::FILE* fopen(const char* name, const char* mode) {
  const Path path(name, use_in(mode));
  return path.noted(NEXT(fopen)(path.get(), mode));
}
REPLACES std::FILE* freopen(const char* name, const char* mode, std::FILE* stream) {
  const Path path(name, use_in(mode));
  return path.noted(NEXT(freopen)(path.get(), mode, stream));
}
REPLACES std::FILE* tmpfile() {
  return private_root() != nullptr ? fdopen(memfd_create("tmpfile", 0), "w+") : NEXT(tmpfile)();
}
REPLACES int open(const char* name, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int opened = open_in(AT_FDCWD, name, flags, rest);
  va_end(rest);
  return opened;
}
REPLACES int openat(int folder, const char* name, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int opened = open_in(folder, name, flags, rest);
  va_end(rest);
  return opened;
}
REPLACES int unlinkat(int folder, const char* name, int flags) noexcept {
  const Path path(name, Use::names, folder);
  return path.noted(NEXT(unlinkat)(folder, path.get(), flags));
}
REPLACES int fchmodat(int folder, const char* name, mode_t mode, int flags) noexcept {
  const Path path(name, Use::changes, folder);
  return path.noted(NEXT(fchmodat)(folder, path.get(), mode, flags));
}
REPLACES int truncate(const char* name, off_t size) noexcept {
  const int file = open(name, O_WRONLY);  // A sandbox may refuse to truncate by name.
  if (file < 0) {
    return file;
  }
  const int result = ftruncate(file, size);
  close(file);
  return result;
}
REPLACES int mkstemp(char* pattern) { return make_unique(pattern, NEXT(mkstemp)); }
REPLACES char* mkdtemp(char* pattern) noexcept {
  return make_unique(pattern, NEXT(mkdtemp)) != nullptr ? pattern : nullptr;
}
REPLACES dirent* readdir(DIR* folder) {
  dirent* entry = NEXT(readdir)(folder);
  if (entry != nullptr && entry->d_type == DT_LNK && private_root() != nullptr) {
    struct stat file{};
    if (lstat(Path(entry->d_name, Use::inspects, dirfd(folder)).get(), &file) == 0) {
      entry->d_type = IFTODT(file.st_mode);
    }
  }
  return entry;
}

// clang-format off
REPLACES int creat(const char* name, mode_t mode)
  WITH_PATH(replaces, NEXT(creat)(path, mode))
REPLACES int stat(const char* name, struct stat* file) noexcept
  WITH_PATH(finds, fstatat(AT_FDCWD, path, file, 0))
REPLACES int lstat(const char* name, struct stat* file) noexcept
  WITH_PATH(inspects, fstatat(AT_FDCWD, path, file, AT_SYMLINK_NOFOLLOW))
REPLACES int access(const char* name, int how) noexcept
  WITH_PATH(finds, NEXT(access)(path, private_root() != nullptr && has(how, W_OK) ? how - W_OK : how))
REPLACES char* realpath(const char* name, char* to) noexcept
  WITH_PATH(finds, NEXT(realpath)(path, to))
REPLACES DIR* opendir(const char* name)
  WITH_PATH(finds, NEXT(opendir)(path))
REPLACES int chdir(const char* name) noexcept
  WITH_PATH(changes, NEXT(chdir)(path))
REPLACES int mkdir(const char* name, mode_t mode) noexcept
  WITH_PATH(names, NEXT(mkdir)(path, mode))
REPLACES int rmdir(const char* name) noexcept
  WITH_PATH(names, NEXT(rmdir)(path))
REPLACES int unlink(const char* name) noexcept
  WITH_PATH(names, NEXT(unlink)(path))
REPLACES int remove(const char* name) noexcept
  WITH_PATH(names, NEXT(remove)(path))
REPLACES int rename(const char* name, const char* to) noexcept
  WITH_PATH(names, NEXT(rename)(path, Path(to, Use::names).get()))
REPLACES int link(const char* name, const char* to) noexcept
  WITH_PATH(changes, NEXT(link)(path, Path(to, Use::names).get()))
REPLACES int symlink(const char* target, const char* name) noexcept
  WITH_PATH(names, NEXT(symlink)(target, path))
REPLACES int chmod(const char* name, mode_t mode) noexcept
  WITH_PATH(changes, NEXT(chmod)(path, mode))
    // clang-format on

    REPLACES int system(const char* command) {
  const int status = NEXT(system)(command);
  return command != nullptr ? ended_with(status) : status;
}
REPLACES int pclose(std::FILE* stream) { return ended_with(NEXT(pclose)(stream)); }
REPLACES pid_t waitpid(pid_t child, int* status, int options) {
  int own = 0;
  const pid_t ended = NEXT(waitpid)(child, status != nullptr ? status : &own, options);
  ended_with(ended <= 0 ? 0 : status != nullptr ? *status : own);
  return ended;
}
REPLACES pid_t wait(int* status) { return waitpid(-1, status, 0); }
REPLACES int kill(pid_t process, int signal) noexcept {
  return reached(NEXT(kill)(process, signal), "a signal to another process");
}
REPLACES int socket(int domain, int type, int protocol) noexcept {
  return reached(NEXT(socket)(domain, type, protocol), "a socket");
}
REPLACES int connect(int socket, const sockaddr* address, socklen_t length) {
  return reached(NEXT(connect)(socket, address, length), "a socket");
}
// NOLINTEND(bugprone-exception-escape)

// Linux is 64-bit here, so each function and its twin whose name ends in 64 are the same.
asm(R"(.irp name, creat, fopen, freopen, lstat, mkstemp, open, openat, readdir, stat, truncate
       .weak \name\()64
       .set \name\()64, \name
       .endr)");
