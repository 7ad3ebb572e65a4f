"""Turns CUDA's additions to C++ into uses of tools/gpuless/dialect/launch.hpp.

It works on preprocessed text, so macros and included files need no care, and it keeps every line
break, so the compiler and the reports name the user's own lines. What it cannot parse it leaves
for the compiler to complain of.
"""

import re

from synclab.gpuless.refusals import Unsupported, refuse_includes
from synclab.gpuless.tokens import Tokens

SPACES = ("__device__", "__constant__", "__managed__")
ON_DEVICE = re.compile(r"__device__\b")
VOID_CASTS = ("( void * )", "( const void * )", "reinterpret_cast < void * >")
ATTRIBUTES = ("__attribute__", "alignas", "decltype")
NOT_CALLEES = ("return", "else", "do", "if", "for", "while", "switch", "case")
ERROR_READERS = {"cudaGetLastError", "cudaPeekAtLastError"}


class Rewriter:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = Tokens(text)
        self.calls = set(re.findall(r"cudaError_t +(cuda\w+)\(", text)) - ERROR_READERS
        self.edits: list[tuple[int, int, str]] = []
        self.declared: set[int] = set()

    def replace(self, index: int, text: str) -> None:
        token = self.tokens[index]
        self.edits.append((token.start, token.end, text.ljust(len(token.text))))

    def insert(self, offset: int, text: str) -> None:
        self.edits.append((offset, offset, text))

    def rewritten(self) -> str:
        tokens = self.tokens
        refuse_includes(tokens.directives)
        for span in tokens.system:
            self.edits += [(*found.span(), "") for found in ON_DEVICE.finditer(self.text, *span)]
        for index, token in enumerate(tokens.all):
            if tokens.spell(index, "<", "<", "<") and tokens[index - 1].text != "operator":
                self.launch(index)
            elif token.text == "__global__":
                self.kernel(index)
            elif token.text == "__shared__":
                self.shared(index)
            elif token.text in SPACES:
                self.on_device(index)
            elif token.text == "__noinline__" and token.within != "(":
                self.replace(index, "")
            elif token.text in self.calls:
                self.call(index)
        pieces, done = [], 0
        for start, end, text in sorted(self.edits, key=lambda edit: edit[:2]):
            if start >= done:
                pieces += [self.text[done:start], text]
                done = end
        return re.sub(r"\n#include.*", "\n", "".join([*pieces, self.text[done:]]))

    def launch(self, opening: int) -> None:
        tokens = self.tokens
        closing = opening + 3
        while not tokens.spell(closing, ">", ">", ">", "("):
            if tokens[closing].text in (";", ""):
                return
            closing = tokens.after(closing)
        shape = self.text[tokens[opening + 2].end : tokens[closing].start]
        self.insert(tokens[self.callee(opening)].start, f"(::gpuless::Launch({shape}), ")
        self.edits.append((tokens[opening].start, tokens[closing + 2].end, ""))
        self.insert(tokens[tokens[closing + 3].partner].end, ")")

    def callee(self, end: int) -> int:
        """The first token of `space::kernel<T>`, `table[i].kernel` or `(*pointer)`."""
        tokens, first = self.tokens, end
        while True:
            last = tokens[first - 1]
            if last.text == ">":
                first = self.template_opening(first - 1)
            elif last.text in (")", "]") and last.partner >= 0:
                if tokens[last.partner - 1].text in ("if", "for", "while", "constexpr"):
                    return first
                first = last.partner
            elif last.text.isidentifier() and last.text not in NOT_CALLEES:
                first -= 1 + (tokens[first - 2].text == "template")
                if tokens[first - 1].text not in ("::", ".", "->"):
                    return first
                first -= 1
            else:
                return first

    def template_opening(self, closing: int) -> int:
        depth, index = 0, closing
        while (token := self.tokens[index]).text not in (";", ""):
            depth += (token.text == ">") - (token.text == "<")
            if depth == 0:
                return index
            index = (token.partner if 0 <= token.partner < index else index) - 1
        return closing

    def body(self, index: int) -> int | None:
        """The brace that opens the body of the device function that `index` qualifies."""
        tokens = self.tokens
        opening = tokens.seek(index, "{", ";")
        if tokens[opening].text != "{" or tokens[opening].partner < 0:
            return None
        for token in tokens.all[opening : tokens[opening].partner]:
            if token.text in ("asm", "__asm", "__asm__"):
                raise Unsupported("inline PTX", token.place)
        return opening

    def kernel(self, index: int) -> None:
        self.replace(index, "")
        if (opening := self.body(index)) is not None:
            self.replace(opening, "{ ::gpuless::Kernel{__func__} = [=]() mutable {")
            self.replace(self.tokens[opening].partner, "}; }")

    def declaration(self, index: int) -> range:
        """From its first token up to its semicolon."""
        first = index
        while self.tokens[first - 1].text not in (";", "{", "}", ""):
            first -= 1
        return range(first, self.tokens.seek(index, ";"))

    def shared(self, index: int) -> None:
        """A stream's thread runs one block at a time, so what is the thread's is the block's."""
        tokens = self.tokens
        self.replace(index, "thread_local")
        whole = self.declaration(index)
        for extern in (at for at in whole if tokens[at].text == "extern"):
            self.replace(extern, "static")
            for name in (at for at in whole if tokens.spell(at + 1, "[", "]")):
                self.replace(name, f"(*{tokens[name].text})")
                self.replace(name + 1, "")
                self.replace(name + 2, "")
                end = tokens[tokens.seek(name, ",", ";")]
                self.insert(end.start, " = ::gpuless::DynamicShared{}")

    def on_device(self, index: int) -> None:
        self.replace(index, "")
        names = self.variables(index + 1)
        if not names:
            self.body(index)
            return
        whole = self.declaration(index)
        words = {self.tokens[at].text for at in whole}
        if whole.stop in self.declared or words & {"extern", "template", "constexpr", "__shared__"}:
            return
        self.declared.add(whole.stop)
        managed = str("__managed__" in words).lower()
        for name in names:
            symbol = f'gpuless_{name}(&{name}, sizeof {name}, "{name}", {managed})'
            self.insert(self.tokens[whole.stop].end, f" static ::gpuless::Symbol {symbol};")

    def variables(self, index: int) -> list[str]:
        """The names that are declared from here on. None if it is a function."""
        tokens, names, name, angles = self.tokens, [], "", 0
        while (text := tokens[index].text) not in ("operator", ""):
            angles += (text == "<") - (text == ">")
            if text in ATTRIBUTES:
                index += 1
            elif angles == 0 and text.isidentifier():
                name = text
            elif angles == 0 and text in ("(", "[", "{", "=", ",", ";"):
                if tokens.spell(index, "(", "*") and tokens[index + 3].text in (")", "["):
                    name = tokens[index + 2].text
                elif text == "(" or not name:
                    break
                names.append(name)
                index = tokens.seek(index, ",", ";")
                if tokens[index].text != ",":
                    break
            index = tokens.after(index)
        return names

    def call(self, index: int) -> None:
        """Marks a call that is a whole statement: nothing can look at what it returns."""
        tokens, before = self.tokens, self.tokens[index - 1]
        for cast in map(str.split, VOID_CASTS):  # The kernel's type says what its arguments are.
            if tokens.spell(index, "cudaLaunchKernel", "(", *cast):
                self.edits.append((tokens[index + 2].start, tokens[index + 1 + len(cast)].end, ""))
        guarded = before.text == ")" and tokens[before.partner - 1].text in ("if", "for", "while")
        begins = guarded or before.text in (";", "{", "}", "else")
        end = tokens[tokens.after(index + 1)]
        if (
            begins
            and tokens[index].within == "{"
            and tokens.spell(index + 1, "(")
            and end.text == ";"
        ):
            self.insert(end.start, ", ::gpuless::Discarded{}")


def rewrite(text: str) -> str:
    """`text` is the output of `g++ -E -dI`."""
    return Rewriter(text).rewritten()
