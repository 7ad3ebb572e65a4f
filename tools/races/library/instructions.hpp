// The little that has to be read from the program's x86-64 instructions.
#pragma once

#include <string_view>

namespace synclab::races {

struct Instruction {
  unsigned widest;  // It touches at most so many bytes at once.
  bool is_locked;
};

inline Instruction instruction_at(const unsigned char* code) {
  constexpr std::string_view kPrefixes = "\x26\x2E\x36\x3E\x64\x65\x66\x67\xF0\xF2\xF3";
  const auto* first = reinterpret_cast<const char*>(code);
  while (kPrefixes.find(static_cast<char>(*code)) != std::string_view::npos) {
    ++code;
  }
  const std::string_view prefixes(first, reinterpret_cast<const char*>(code) - first);
  const auto has = [&](char prefix) { return prefixes.find(prefix) != std::string_view::npos; };
  const unsigned rex = (*code & 0xF0U) == 0x40 ? *code++ : 0;
  const unsigned operand = (rex & 8U) != 0 ? 8 : has('\x66') ? 2 : 4;
  // `kind` stands for no prefix, 66, F3 or F2. The last two make most vector instructions scalar.
  const auto vector = [](unsigned bytes, unsigned kind, unsigned opcode) {
    const bool is_quadword = kind != 0 && (opcode == 0x6E || opcode == 0x7E || opcode == 0xD6);
    const bool is_scalar = kind >= 2 && opcode < 0x60;
    return is_quadword || (is_scalar && kind == 3) ? 8 : is_scalar ? 4 : bytes;
  };
  unsigned widest = (code[0] & 1U) == 0 ? 1 : operand;
  if (code[0] == 0x62) {
    widest = 16U << (code[3] / 32U & 3U);
  } else if (code[0] == 0xC4 || code[0] == 0xC5) {
    const unsigned char* last = code + (code[0] == 0xC4 ? 2 : 1);
    widest = vector((*last & 4U) != 0 ? 32 : 16, *last & 3U, last[1]);
  } else if (code[0] == 0x0F && (code[1] & 0xF6U) == 0xB6) {  // movzx and movsx.
    widest = 1 + (code[1] & 1U);
  } else if (code[0] == 0x0F && (code[1] < 0xA0 || code[1] >= 0xC2)) {
    widest = vector(16, has('\xF2') ? 3 : has('\xF3') ? 2 : has('\x66') ? 1 : 0, code[1]);
  } else if (code[0] == 0x0F || (code[0] & 0xF8U) == 0xD8) {
    widest = code[0] == 0x0F ? operand : 10;
  }
  return {widest, has('\xF0')};
}

// Whether the code after a call throws its result away. A query that finds the work done orders
// it, but if nothing looks at the answer, that was luck.
// It follows plain moves until one overwrites eax, and says no at anything else.
inline bool discards_result([[maybe_unused]] const unsigned char* code) {
#ifdef __x86_64__
  for (int count = 0; count < 8; ++count) {
    const unsigned rex = (*code & 0xF0U) == 0x40 ? *code++ : 0;
    const unsigned opcode = *code++;
    if (opcode == 0xE8 || (opcode == 0xB8 && (rex & 1U) == 0)) {  // A call, or a constant into eax.
      return true;
    }
    if ((opcode & 0xF8U) == 0xB8) {
      code += (rex & 8U) != 0 ? 8 : 4;
      continue;
    }
    if (opcode != 0x8B && opcode != 0x8D && opcode != 0x89 && opcode != 0x31) {
      return false;
    }
    const unsigned mode = *code >> 6U;
    const unsigned reg = (unsigned{*code} >> 3U & 7U) | (rex & 4U) << 1U;
    const bool has_index = mode != 3 && (*code & 7U) == 4;
    const unsigned base = (code[has_index ? 1 : 0] & 7U) | (rex & 1U) << 3U;
    const bool loads = opcode == 0x8B || opcode == 0x8D;
    if (opcode == 0x31 && *code == 0xC0 && (rex & 5U) == 0) {
      return true;
    }
    if (base == 0 || (has_index && (code[1] & 0x38U) == 0) || (reg == 0 && !loads)) {
      return false;
    }
    if (reg == 0) {
      return true;
    }
    code += (has_index ? 2 : 1) + (mode == 1 ? 1 : 0) +
            (mode == 2 || (mode == 0 && (base & 7U) == 5) ? 4 : 0);
  }
#endif
  return false;
}

}  // namespace synclab::races
