"""How far answers are trusted: what confines them, and what is kept from their authors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from synclab.course.definition.course import Course
from synclab.errors import BadInput
from synclab.toolchain.sandbox import HOW_TO_GET_ONE, NO_SANDBOX, Sandbox, find_sandbox


@dataclass(frozen=True)
class Policy:
    sandbox: Sandbox = field(default_factory=find_sandbox)
    hidden_checks: Mapping[str, list[str] | bool] = field(default_factory=dict)  # By exercise.
    private: Sequence[Path] = ()  # Unreadable even if they lie among the toolchain's files.
    for_students: bool = False  # Whether the marks count, and their feedback goes to students.
    user: int | None = None  # Whom the compiler and the answer run as, if not the caller.


def practice_policy(course: Course, sandbox: Sandbox) -> Policy:
    """The policy for one's own answers, whose feedback may say all."""
    hidden = {name: terms.hidden_checks for name, terms in course.terms.items()}
    return Policy(sandbox, hidden, [course.folder, *(each.folder for each in course.exercises)])


def grading_policy(course: Course, private: Sequence[Path], no_sandbox: bool) -> Policy:
    """The policy for a class. `private` names its submissions and its grades."""
    sandbox = NO_SANDBOX if no_sandbox else find_sandbox()
    if not sandbox.confines and not no_sandbox:
        raise BadInput(
            f"this machine has no sandbox for the students' code ({sandbox.why_none}).\n"
            f"{HOW_TO_GET_ONE}\n"
            "--no-sandbox compiles and runs it with all of your rights. Use that only in a "
            "container or virtual machine that holds nothing else."
        )
    policy = practice_policy(course, sandbox)
    return replace(policy, private=[*policy.private, *private], for_students=True)
