"""From a stack to a place."""

import pytest

from synclab.stacks.frames import Frame
from synclab.stacks.native import native_place
from synclab.stacks.symbols import short_name


def test_a_users_function_may_be_named_like_cudas():
    stack = [
        Frame("cudaStreamSynchronize", module="/app"),
        Frame("cudaSolve()", "/a.cu", 9, "/app"),
    ]
    assert native_place([*stack, Frame("main", "/a.cu", 20, "/app")]).site == "/a.cu:9"


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("void V<std::vector<int> >::go<2>(int, float*) const", "V::go"),
        ("(anonymous namespace)::solve(int) [clone .isra.0]", "solve"),
        ("main::{lambda()#1}::operator()() const", "main::{lambda#1}::operator"),
    ],
)
def test_a_functions_name_loses_only_its_types(symbol, name):
    assert short_name(symbol) == name
