// A GPU saturates a float that is converted to an integer type too narrow for it, as an Arm CPU
// does. An x86 CPU gives an arbitrary value, which these macros of the assembler replace.
//
// With -fsanitize=float-cast-overflow, g++ compares before each conversion (ucomis), and calls
// runtime/conversions.cpp if the value is out of range. Only that call knows the target's type, so
// it leaves the result for the conversion (cvtts) to pick up. A constant has the call and no
// conversion, and so the next comparison drops what was left. This counts on -O0, where the value
// is in a register or the frame, and no flags are live.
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
.irp name, ucomiss, ucomisd, vucomiss, vucomisd
  gpuless_compare \name
.endr

.macro gpuless_convert name, instruction
  .macro \name from, to
    \instruction \from, \to
    cmpb $0, %fs:gpuless_is_saturated@tpoff
    cmovne %fs:gpuless_saturated@tpoff, \to
  .endm
.endm
.irp name, cvttss2si, cvttsd2si, vcvttss2si, vcvttsd2si
  gpuless_convert \name\()l, \name
  gpuless_convert \name\()q, \name
.endr
)");
#endif
