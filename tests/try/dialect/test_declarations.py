"""Declarations that are put together at random give back the names that went in."""

import random

import pytest

from synclab.gpuless.declarations import parameters, variables
from synclab.gpuless.tokens import Tokens

TYPES = ["int", "unsigned long", "const ns::T", "struct P", "A<B<int, 1 << 2>, (3 > 2)>"]
TYPES += ["decltype(f(1, 2))", "typename T::U", "__attribute__((aligned(16))) float"]
CLASSES = ["struct { int a, b; }", "struct P : Q<1, 2> { int f(); }", "enum class E : int { a }"]
DECLARATORS = ["{}", "* {}", "* const {}", "{}[2][N < 3]", "(*{})(int, int)", "(*{})[4]"]
VALUES = ["", " = 1 << 4", " = 1 < 2", " = f<1, 2>(3, 4)", " = {1, 2}", ' = ";,{"']


def tokens_of(text):
    return Tokens(f'# 1 "a.cu"\n{text}\n')


@pytest.mark.parametrize("seed", range(3))
def test_each_variable_is_found(seed):
    chance = random.Random(seed)
    for _ in range(200):
        names = chance.sample(["x", "y", "z"], chance.randint(1, 3))
        each = (
            chance.choice(DECLARATORS).format(name) + chance.choice([*VALUES, "{1}", "(1)"])
            for name in names
        )
        text = f"{chance.choice(TYPES + CLASSES)} {', '.join(each)}; int later;"
        assert [found.name for found in variables(tokens_of(text), 0)] == names, text


@pytest.mark.parametrize("seed", range(3))
def test_each_parameter_is_found_with_its_name_or_none(seed):
    chance = random.Random(seed)
    for _ in range(200):
        names = chance.choices(["x", "y", ""], k=chance.randint(1, 4))
        forms = (" ".join(map(chance.choice, (TYPES, DECLARATORS, VALUES))) for _ in names)
        each = (form.replace("{}", name) for form, name in zip(forms, names, strict=True))
        tokens = tokens_of(text := f"void __launch_bounds__(1) f({', '.join(each)}) {{}}")
        found = parameters(tokens, 0, len(tokens.all) - 2)
        assert [parameter.name for parameter in found] == names, text


@pytest.mark.parametrize(
    "text",
    [
        "int f();",
        "int f(T);",
        "T (*f(int))(int);",
        "struct P f() {}",
        "bool operator<(T);",
        "struct P { int a; };",
    ],
)
def test_a_function_or_a_type_is_no_variable(text):
    assert variables(tokens_of(text), 0) == []
