#include "machine_code.hpp"

#include <elf.h>

#include <array>

#include "../../shared/bits.hpp"

namespace synclab::races {
namespace {

enum Opcode : std::uint16_t {
  kLoad = 0x180,  // These four without the three bits that give the operands' form.
  kLoadGlobal = 0x181,
  kStore = 0x185,
  kStoreGlobal = 0x186,
  kFence = 0x992,
  kTensorLoad = 0x5B4,
  kTensorStore = 0x3B5,
  kTensorReduction = 0x3B6,
  kLoadConstant = 0xB82,
  kLoadUniformConstant = 0x7AC,
  kBarrier = 0xB1D,
};
constexpr std::array kAtomics{0x18AU, 0x18BU, 0x1A2U, 0x1A3U, 0x1A8U, 0x1A9U};
constexpr std::array kReductions{0x18EU, 0x1A6U};  // Atomics with no result.
constexpr unsigned kUsersBank = 3, kZeroRegister = 0xFF;

void read_instruction(Word low, Word high, bool is_turing, std::uint64_t constant_bytes,
                      Code& code) {
  const unsigned opcode = low & 0xFFFU;
  const unsigned operation = opcode & 0x1FFU;
  const unsigned order = high >> 13U & 15U;
  const bool is_strong = order == 0xA || order == (is_turing ? 0xB : 0x7);
  code.polls |= is_strong && (operation == kLoad || operation == kLoadGlobal);
  code.signals |= is_strong && (operation == kStore || operation == kStoreGlobal);
  const auto is_among = [&](const auto& all) {
    return std::count(all.begin(), all.end(), operation) != 0;
  };
  const bool is_for_host = order == (is_turing ? 0xB : 0xA);
  code.synchronizes |=
      opcode == kFence || (is_among(kReductions) && is_for_host) ||
      (is_among(kAtomics) && (is_for_host || (low >> 16U & 0xFFU) != kZeroRegister));
  code.loads_tensors |= opcode == kTensorLoad;
  code.stores_tensors |= opcode == kTensorStore || opcode == kTensorReduction;

  const unsigned form = opcode >> 9U;
  const Address offset =
      opcode == kLoadUniformConstant ? low >> 37U & 0x1FFFFU : low >> 38U & 0xFFFFU;
  if ((form == 3 || form == 5) && opcode != kBarrier && (low >> 54U & 31U) == kUsersBank &&
      constant_bytes != 0) {
    const bool may_index = opcode == kLoadConstant || opcode == kLoadUniformConstant;
    if (may_index && (low >> 24U & 0xFFU) != kZeroRegister) {
      code.indexes_constants = true;
    } else if (offset < constant_bytes) {
      code.constants.push_back({offset, offset + 1});
    }
  }
}

class Elf {
 public:
  explicit Elf(std::string_view bytes) : bytes_(bytes), header_(at<Elf64_Ehdr>(bytes, 0)) {}

  template <typename T>
  static T at(std::string_view bytes, std::uint64_t offset) {
    return offset < bytes.size() && sizeof(T) <= bytes.size() - offset
               ? field<T>(bytes.data(), offset)
               : T{};
  }

  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] Elf64_Shdr section(std::uint64_t index) const {
    return at<Elf64_Shdr>(bytes_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }
  // With very many sections, the first one holds these two numbers.
  [[nodiscard]] std::uint64_t sections() const {
    return header_.e_shnum != 0 ? header_.e_shnum : section(0).sh_size;
  }
  [[nodiscard]] std::string_view name_of(const Elf64_Shdr& named) const {
    return text(header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : section(0).sh_link,
                named.sh_name);
  }
  [[nodiscard]] std::string_view content(const Elf64_Shdr& part) const {
    return bytes_.substr(std::min<std::uint64_t>(part.sh_offset, bytes_.size()), part.sh_size);
  }
  [[nodiscard]] std::string_view text(std::uint64_t table, std::uint64_t offset) const {
    std::string_view all = content(section(table));
    all.remove_prefix(std::min<std::uint64_t>(offset, all.size()));
    return all.substr(0, all.find('\0'));
  }

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
};

void find_constants(const Elf& elf, ModuleCode& module) {
  std::uint64_t bank = 0;
  Elf64_Shdr table{};
  for (std::uint64_t index = 0; index < elf.sections(); ++index) {
    const Elf64_Shdr section = elf.section(index);
    bank = elf.name_of(section) == ".nv.constant3" ? index : bank;
    table = section.sh_type == SHT_SYMTAB ? section : table;
  }
  const std::string_view symbols = elf.content(table);
  for (std::size_t offset = 0; bank != 0 && offset < symbols.size(); offset += sizeof(Elf64_Sym)) {
    const auto symbol = Elf::at<Elf64_Sym>(symbols, offset);
    if (symbol.st_shndx == bank && symbol.st_size != 0) {
      module.constant_name = elf.text(table.sh_link, symbol.st_name);
      module.constant_offset = symbol.st_value;
      module.constant_bytes = elf.section(bank).sh_size;
    }
  }
}

}  // namespace

ModuleCode read_cubin(std::string_view cubin) {
  ModuleCode module;
  const Elf elf(cubin);
  if (cubin.substr(0, SELFMAG) != ELFMAG || elf.sections() > cubin.size()) {
    return module;
  }
  module.is_read = true;
  find_constants(elf, module);
  const unsigned flags = elf.header().e_flags;  // Its architecture has moved between versions.
  const bool is_turing = (flags & 0xFFU) == 75 || (flags >> 8U & 0xFFU) == 75;
  constexpr std::string_view kPrefix = ".text.";
  for (std::uint64_t index = 0; index < elf.sections(); ++index) {
    const std::string_view name = elf.name_of(elf.section(index));
    if (name.substr(0, kPrefix.size()) != kPrefix) {
      continue;
    }
    Code code;
    const std::string_view text = elf.content(elf.section(index));
    for (std::size_t offset = 0; offset + 16 <= text.size(); offset += 16) {
      read_instruction(field<Word>(text.data(), offset), field<Word>(text.data(), offset + 8),
                       is_turing, module.constant_bytes, code);
    }
    if (code.polls || code.synchronizes || code.signals || code.loads_tensors ||
        code.stores_tensors || code.indexes_constants || !code.constants.empty()) {
      module.kernels.emplace(name.substr(kPrefix.size()), std::move(code));
    }
  }
  return module;
}

}  // namespace synclab::races
