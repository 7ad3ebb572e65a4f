// A GPU saturates a float that is converted to an integer type too narrow for it, as an Arm CPU
// does. An x86 CPU gives an arbitrary value, which these macros of the assembler replace.
//
// With -fsanitize=float-cast-overflow, g++ compares before each conversion (ucomis), and calls
// runtime/conversions.cpp if the value is out of range. Only that call knows the target's type, so
// it leaves the result for the conversion (cvtts) to pick up. A constant has the call and no
// conversion, and so the next comparison drops what was left.
#pragma once

#ifdef __x86_64__
__asm__(R"(
.macro gpuless_compare name
  .macro \name operands:vararg
    movb $0, %fs:gpuless_is_saturated@tpoff
    .purgem \name
    \name \operands
    gpuless_compare \name
  .endm
.endm
gpuless_compare ucomiss
gpuless_compare ucomisd

.macro gpuless_convert name, instruction
  .macro \name from, to, third, fourth
    .ifb \third
      \instruction \from, \to
      gpuless_saturate \to
    .else
      .ifb \fourth
        \instruction \from, \to, \third
        gpuless_saturate \third
      .else
        \instruction \from, \to, \third, \fourth
        gpuless_saturate \fourth
      .endif
    .endif
  .endm
.endm
.macro gpuless_saturate register
  cmpb $0, %fs:gpuless_is_saturated@tpoff
  cmovne %fs:gpuless_saturated@tpoff, \register
.endm
gpuless_convert cvttss2sil, cvttss2si
gpuless_convert cvttss2siq, cvttss2si
gpuless_convert cvttsd2sil, cvttsd2si
gpuless_convert cvttsd2siq, cvttsd2si
)");
#endif
