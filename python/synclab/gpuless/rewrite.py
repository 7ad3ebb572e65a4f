"""Turns CUDA's additions to C++ into uses of launch.hpp and definitions.hpp, in the dialect.

It works on preprocessed text, so macros and included files need no care, and it keeps every line
break, so the compiler and the reports name the user's own lines. What it cannot parse it leaves
for the compiler to complain of.
"""

import re

from synclab.gpuless.declarations import CLASS_KEYS, Variable, namespaces, parameters, variables
from synclab.gpuless.edits import Edits
from synclab.gpuless.launches import mark_if_dropped, rewrite_launch
from synclab.gpuless.lexer import lex
from synclab.gpuless.refusals import Unsupported, refuse_includes
from synclab.toolchain.cache import digest

SPACES = ("__device__", "__constant__", "__managed__")
ASM = ("asm", "__asm", "__asm__")
ERROR_READERS = {"cudaGetLastError", "cudaPeekAtLastError"}
# A kernel's body becomes a lambda, in which these would name that.
FUNCTION_NAMES = dict.fromkeys(("__func__", "__FUNCTION__"), "gpuless_name")
FUNCTION_NAMES["__PRETTY_FUNCTION__"] = "gpuless_signature"
MANAGED = "gpuless_managed."  # Begins the symbols that both copies of a source share.


class Rewriter:
    """`text` is the output of `g++ -E -dI`.

    With `host_only`, the device has a text of its own, and what only it runs is left out here.
    """

    def __init__(self, text: str, source: str, host_only: bool = False, in_c: bool = False) -> None:
        self.edits = Edits(text)
        self.tokens = tokens = self.edits.tokens
        self.source = digest(source)
        self.host_only = host_only
        self.has_device_code = self.has_launches = False
        self.has_stand_ins = False  # Whether a variable's name means another thing on the host.
        self.kernel_body = range(0)  # The latest.
        self.declared: set[int] = set()
        self.shared_names: set[tuple[int, str]] = set()  # Each with the brace of its scope.
        self.bounds: dict[str, str] = {}  # Of the kernels that are declared and not yet defined.
        refuse_includes(tokens.directives)
        calls = set(re.findall(r"cudaError_t +(cuda\w+)\(", text)) - ERROR_READERS
        for index, token in enumerate(tokens.all):
            if index in self.edits.replaced:
                continue
            if tokens.spell(index, "<", "<", "<") and tokens[index - 1].text != "operator":
                self.has_launches = True
                rewrite_launch(self.edits, index)
            elif token.text in calls:
                mark_if_dropped(self.edits, index, in_c)
            elif token.text.startswith("__"):
                self.keyword(index, token.text)

    def rewritten(self) -> str:
        return self.edits.applied()

    def keyword(self, index: int, word: str) -> None:
        if word in ("__global__", "__host__", *SPACES):
            self.edits.replace(index, "")
            self.has_device_code |= word != "__host__"
        if word == "__global__":
            self.kernel(index)
        elif word == "__shared__":
            self.shared(index)
        elif word in SPACES:
            self.on_device(index)
        elif word == "__launch_bounds__":
            self.edits.erase(index, self.tokens.after(index + 1))
        elif word == "__noinline__" and self.tokens.within(index) != "(":
            self.edits.replace(index, "")
        elif word in FUNCTION_NAMES and index in self.kernel_body:
            self.edits.replace(index, FUNCTION_NAMES[word])

    def declaration(self, index: int) -> dict[str, int]:
        """Where each word of it is, up to its semicolon or its first brace."""
        whole = range(self.tokens.statement(index), self.tokens.seek(index, ";", "{"))
        return {self.tokens[at].text: at for at in whole}

    def body(self, index: int) -> range:
        """The body of the device function that `index` qualifies, without its braces."""
        tokens = self.tokens
        opening = tokens.seek(index, "{", ";", ":")
        if tokens.spell(opening, ":"):  # In a constructor, a brace after a name sets a member.
            opening = tokens.seek(opening, "{")
            while tokens[opening - 1].text not in (")", "}", ".") and tokens.spell(opening, "{"):
                opening = tokens.seek(tokens.after(opening), "{")
        body = range(opening + 1, tokens[opening].partner if tokens.spell(opening, "{") else 0)
        for at in body:
            if tokens[at].text in ASM and not self.host_only:
                self.assembly(at)
        return body

    def assembly(self, index: int) -> None:
        """One with no instruction only speaks to the optimizer."""
        tokens = self.tokens
        opening = tokens.seek(index, "(")
        texts = tokens.all[opening + 1 : tokens.seek(opening + 1, ":", "::", ")")]
        code = re.sub(r"\\[nt]|;", "", "".join(token.text[1:-1] for token in texts))
        if any(lex(code)):
            raise Unsupported("inline PTX", tokens[index].place)
        self.edits.erase(index, tokens.after(opening))

    def kernel(self, index: int) -> None:
        """The function enrols itself, and a call of it queues its body as a lambda."""
        tokens, edits, words = self.tokens, self.edits, self.declaration(index)
        opening = tokens.seek(index, "{", ";")
        bounds = self.launch_bounds(opening, words)
        if tokens[opening].partner < 0:
            return
        types, names, references = [], [], ""
        for number, parameter in enumerate(parameters(tokens, index, opening)):
            own, dots = parameter.name or f"gpuless_{number}", "..." * parameter.is_pack
            if not parameter.name:
                edits.before(parameter.at, f" {own} ")
            types.append(f"decltype({own}){dots}")
            names.append(own + dots)
            references += f", &{own}{dots}" * parameter.is_reference
        self.kernel_body = body = self.body(index)
        if self.host_only:
            edits.erase(body.start, body.stop)
        described = f"{self.key('gpuless_tag')}, gpuless_name, gpuless_inside{bounds}"
        edits.replace(
            opening,
            "{ static void* const gpuless_inside = &&gpuless_label;"
            " static const char* const gpuless_name = __func__;"
            " static const char* const gpuless_signature = __PRETTY_FUNCTION__;"
            f" using gpuless_type = void({', '.join(types)});"
            " struct gpuless_tag { static void enrol() {"
            f" ::gpuless::Kernel<gpuless_tag, gpuless_type>::enrol({described}); }} }};"
            " using gpuless_kernel = ::gpuless::Kernel<gpuless_tag, gpuless_type>;"
            f" gpuless_label: if (gpuless_kernel::forwarded({', '.join(names)})) return;"
            f" gpuless_kernel{{{', '.join(names)}}} = [={references}]() mutable -> void {{",
        )
        edits.replace(body.stop, "}; }")

    def launch_bounds(self, end: int, words: dict[str, int]) -> str:
        """They may be on an earlier declaration only. `end` is the token after the parameters."""
        tokens = self.tokens
        name = tokens[tokens[end - 1].partner - 1].text
        if at := words.get("__launch_bounds__"):
            bounds = ", " + tokens.text(at + 2, tokens[at + 1].partner)
            if tokens.spell(end, ";") and "template" not in words:
                self.bounds[name] = bounds
            return bounds
        return self.bounds.pop(name, "") if tokens.spell(end, "{") else ""

    def key(self, tag: str) -> str:
        return f'{{"{self.source}", typeid({tag})}}'

    def enrol(self, variable: Variable, function: str, arguments: str) -> None:
        """After the declaration, adds a tag whose enrol() makes this call."""
        tag = "gpuless_of_" + variable.name.replace("::", "_")
        call = f'::gpuless::{function}({self.key(tag)}, "{variable.name}", {arguments});'
        text = f"struct {tag} {{ static void enrol() {{ {call} }} }};"
        text += f" static constexpr auto {tag}_ = &::gpuless::at_start<{tag}>;"
        if namespaces(self.tokens, variable.at) is not None:
            text = f'extern "C++" {{ namespace {{ {text} }} }}'
        self.edits.after(self.tokens.seek(variable.end, ";"), f" {text}")

    def full_name(self, variable: Variable) -> str:
        """A short one, such as `count`, may be ambiguous after `using namespace std`."""
        spaces = namespaces(self.tokens, variable.at)
        if spaces is None or "" in spaces or "::" in variable.name:
            return variable.name
        return "::".join(["", *spaces, variable.name])

    def take_alignment(self, index: int, found: list[Variable]) -> str:
        """nvcc allows `alignas` after a qualifier. It is moved to each name, where g++ does."""
        tokens = self.tokens
        at = tokens.seek(index, "alignas", "{", ";", *CLASS_KEYS)
        if not found or at > found[0].at or not tokens.spell(at, "alignas"):
            return ""
        self.edits.erase(at, tokens.after(at + 1))
        return f" {tokens.text(at, tokens.after(at + 1))} "

    def shared(self, index: int) -> None:
        """A host thread runs one block at a time, so what is the thread's is the block's."""
        tokens, edits, words = self.tokens, self.edits, self.declaration(index)
        edits.replace(index, "thread_local")
        if "extern" in words:
            edits.replace(words["extern"], "static")
        kernel = "&typeid(gpuless_tag)" if index in self.kernel_body else "nullptr"
        found = variables(tokens, index + 1)
        names = {(tokens[index].opener, variable.name) for variable in found}
        if "extern" in words and names and names <= self.shared_names:  # It may be said twice.
            edits.erase(tokens.statement(index), tokens.seek(index, ";"))
            return
        self.shared_names |= names
        alignment = self.take_alignment(index, found)
        for variable in found:
            name = self.full_name(variable)
            where = f"[] {{ return (void*)&{name}; }}, sizeof {name}"
            if "extern" not in words or not tokens.spell(variable.at + 1, "[", "]"):
                edits.after(variable.at, alignment)
            else:
                name = variable.name
                edits.replace(variable.at, f"(&{name})")
                memory = f"static_cast<decltype(&{name})>(::gpuless::dynamic_shared_memory())"
                edits.before(variable.end, f" = *{memory}")
                where = "::gpuless::dynamic_shared_memory, 0"
            self.enrol(variable, "enrol_shared", f"{where}, {kernel}")

    def on_device(self, index: int) -> None:
        words = self.declaration(index)
        found = [] if self.is_lambda(index) else variables(self.tokens, index + 1)
        if not found:
            body = self.body(index)
            only_device = not words.keys() & {"__host__", "constexpr", "auto", "struct"}
            if self.host_only and body and only_device and not self.is_lambda(index):
                self.edits.erase(body.start, body.stop)  # It may call what only the device has.
                self.edits.before(body.stop, "__builtin_trap();")
        elif found[0].at not in self.declared and not words.keys() & {"constexpr", "__shared__"}:
            self.declared.add(found[0].at)
            alignment = self.take_alignment(index, found)
            for variable in found:
                self.edits.after(variable.at, alignment)
                self.variable(variable, words)

    def is_lambda(self, index: int) -> bool:
        tokens = self.tokens
        before = index - 1 - tokens.spell(index - 1, "__host__")
        return tokens.spell(before, "]") and not tokens.spell(tokens[before].partner, "[", "[")

    def variable(self, variable: Variable, words: dict[str, int]) -> None:
        tokens, name = self.tokens, variable.name
        managed, spaces = "__managed__" in words, namespaces(tokens, variable.at)
        if "template" in words:
            if managed or re.search(rf"Symbol\w*\s*\([^;]*\b{name}\s*<", self.edits.text):
                raise Unsupported(
                    "the host's use of a variable template", tokens[variable.at].place
                )
            return
        defined = "extern" not in words or tokens[variable.end].text in ("=", "{")
        if managed and spaces is not None:
            private = "static" in words or "" in spaces
            label = MANAGED + ".".join([self.source] * private + spaces + name.split("::"))
            end = min(tokens.seek(variable.at, "__attribute__", ";"), variable.end)
            self.edits.before(end, f' __asm__("{label}") ')
            if defined:  # Of the two copies, the linker keeps one.
                self.edits.after(tokens.seek(end, ";"), f' __asm__(".weak {label}");')
        if defined:
            self.has_stand_ins |= not managed and spaces is not None
            name = self.full_name(variable)
            self.enrol(variable, "enrol_variable", f"&{name}, sizeof {name}, {int(managed)}")
