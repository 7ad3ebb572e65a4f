#include "loaded_library.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace synclab::exec {
namespace {

bool starts_with(const char* text, const char* prefix) {
  return std::strncmp(text, prefix, std::strlen(prefix)) == 0;
}

}  // namespace

LoadedLibrary::LoadedLibrary(const dl_phdr_info& info) : info_(info) {
  for (int index = 0; index < info.dlpi_phnum; ++index) {
    if (info.dlpi_phdr[index].p_type == PT_DYNAMIC) {
      dynamic_ = pointer<Elf64_Dyn>(info.dlpi_addr + info.dlpi_phdr[index].p_vaddr);
    }
  }
  symbols_ = table<Elf64_Sym>(DT_SYMTAB);
  names_ = table<char>(DT_STRTAB);
}

Word LoadedLibrary::value(int tag) const {
  for (const Elf64_Dyn* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) {
      return entry->d_un.d_val;
    }
  }
  return 0;
}

const Elf64_Phdr* LoadedLibrary::segment_at(const void* address, std::uint32_t type) const {
  const Word offset = reinterpret_cast<Word>(address) - info_.dlpi_addr;
  for (int index = 0; index < info_.dlpi_phnum; ++index) {
    const Elf64_Phdr& segment = info_.dlpi_phdr[index];
    if (segment.p_type == type && offset - segment.p_vaddr < segment.p_memsz) {
      return &segment;
    }
  }
  return nullptr;
}

bool LoadedLibrary::contains(const void* address) const {
  return segment_at(address, PT_LOAD) != nullptr;
}

bool LoadedLibrary::file_name_starts(const char* prefix) const {
  const char* slash = std::strrchr(info_.dlpi_name, '/');
  return starts_with(slash != nullptr ? slash + 1 : info_.dlpi_name, prefix);
}

bool LoadedLibrary::needs(const char* prefix) const {
  for (const Elf64_Dyn* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED && starts_with(names_ + entry->d_un.d_val, prefix)) {
      return true;
    }
  }
  return false;
}

// The GNU hash table has a header of four words, a filter, the buckets, and then a hash for each
// defined symbol, whose lowest bit marks the last of a bucket.
bool LoadedLibrary::defines_function(const char* name) const {
  const auto* header = table<std::uint32_t>(DT_GNU_HASH);
  if (header == nullptr || header[0] == 0) {
    return false;
  }
  const std::uint32_t bucket_count = header[0];
  const std::uint32_t first_symbol = header[1];
  const std::uint32_t* buckets = header + 4 + 2 * header[2];
  const std::uint32_t* hashes = buckets + bucket_count;
  std::uint32_t hash = 5381;
  for (const char* letter = name; *letter != '\0'; ++letter) {
    hash = 33 * hash + static_cast<unsigned char>(*letter);
  }
  for (std::uint32_t index = buckets[hash % bucket_count]; index != 0;) {
    const Elf64_Sym& symbol = symbols_[index];
    if (std::strcmp(names_ + symbol.st_name, name) == 0) {
      return symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
    }
    index = (hashes[index - first_symbol] & 1U) != 0 ? 0 : index + 1;
  }
  return false;
}

bool LoadedLibrary::write(void** slot, void* address) const {
  const Elf64_Phdr* segment = segment_at(static_cast<void*>(slot), PT_LOAD);
  if (segment == nullptr || (segment->p_flags & PF_W) == 0) {
    return false;
  }
  // The loader protects each page of the RELRO segment that does not extend beyond its end.
  const auto page_size = static_cast<Word>(sysconf(_SC_PAGESIZE));
  const Word page = reinterpret_cast<Word>(slot) & ~(page_size - 1);
  const bool is_protected =
      segment_at(pointer<char>(page + page_size - 1), PT_GNU_RELRO) != nullptr;
  if (is_protected && mprotect(pointer<char>(page), page_size, PROT_READ | PROT_WRITE) != 0) {
    return false;
  }
  __atomic_store_n(slot, address, __ATOMIC_RELEASE);
  if (is_protected) {
    mprotect(pointer<char>(page), page_size, PROT_READ);
  }
  return true;
}

}  // namespace synclab::exec
