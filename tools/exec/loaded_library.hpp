// A program or shared library in memory, read through its ELF dynamic section.
#pragma once

#include <link.h>

#include <cstddef>
#include <cstdint>

#include "driver.hpp"

namespace synclab::exec {

// A place that holds the address of a symbol from another library.
struct Import {
  const char* name;
  void** slot;
  bool is_unbound;  // The loader will look it up at the first call.
};

class LoadedLibrary {
 public:
  explicit LoadedLibrary(const dl_phdr_info& info);

  [[nodiscard]] bool contains(const void* address) const;
  [[nodiscard]] bool file_name_starts(const char* prefix) const;
  // Whether it links a library whose name starts so.
  [[nodiscard]] bool needs(const char* prefix) const;
  [[nodiscard]] bool defines_function(const char* name) const;

  template <typename Visit>
  void for_each_import(const Visit& visit) const {
    // The relocations that name no symbol come first, and are most of them.
    visit_table(DT_RELA, value(DT_RELACOUNT), value(DT_RELASZ), visit);
    visit_table(DT_JMPREL, 0, value(DT_PLTRELSZ), visit);
  }

  // Whether it could. A slot that the loader has made read-only is so again afterwards.
  bool write(void** slot, void* address) const;

 private:
  template <typename Visit>
  void visit_table(int tag, std::size_t first, std::size_t bytes, const Visit& visit) const {
    const auto* relocations = table<Elf64_Rela>(tag);
    for (std::size_t index = first; index < bytes / sizeof(Elf64_Rela); ++index) {
      const Elf64_Rela& relocation = relocations[index];
      const Elf64_Sym& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_name != 0 && symbol.st_shndx == SHN_UNDEF &&
          relocation.r_offset % alignof(void*) == 0) {
        void** slot = pointer<void*>(info_.dlpi_addr + relocation.r_offset);
        visit(Import{names_ + symbol.st_name, slot, tag == DT_JMPREL && contains(*slot)});
      }
    }
  }

  // The loader adds the library's base to these addresses, unless the section is read-only.
  template <typename T>
  [[nodiscard]] const T* table(int tag) const {
    const Word address = value(tag);
    return pointer<T>(address != 0 && address < info_.dlpi_addr ? info_.dlpi_addr + address
                                                                : address);
  }

  [[nodiscard]] Word value(int tag) const;  // Zero if the dynamic section has no such entry.
  [[nodiscard]] const Elf64_Phdr* segment_at(const void* address, std::uint32_t type) const;

  const dl_phdr_info& info_;
  const Elf64_Dyn* dynamic_ = nullptr;
  const Elf64_Sym* symbols_ = nullptr;
  const char* names_ = nullptr;
};

}  // namespace synclab::exec
