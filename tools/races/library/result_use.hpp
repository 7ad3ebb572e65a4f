// Whether the code after a call throws the call's result away. A query that finds the work done
// orders it, but if nothing looks at the answer, that was luck.
#pragma once

namespace synclab::races {

// It follows x86-64's plain moves until one overwrites eax, and says no at anything else.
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
