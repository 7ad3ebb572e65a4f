"""Follows an answer's #include lines through the student's own files."""

import posixpath
import re
from collections.abc import Callable, Iterator

from synclab.course.submissions.file_names import readable_name

INCLUDE = re.compile(rb'(?m)^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\n\0]{1,200})[>"]')
HOME = "work/exercises/{}"  # Where an answer is put among its headers, with room for ../../x.hpp.

# From a path in the submission, or */x.hpp for any folder, to that file's content and own path.
Finder = Callable[[str], tuple[bytes, str] | None]


def included_by(
    answer: bytes, path: str, exercise: str, find: Finder
) -> Iterator[tuple[str, bytes]]:
    """Where to put each file so that the compiler finds it, and its content.

    As in the handout's build, it is sought beside its includer and then beside the answer. After
    that it may be anywhere, since a course system keeps no folders.
    """
    home = posixpath.dirname(path), HOME.format(exercise)
    sources, placed = [(answer, home)], set()
    for source, here in sources:
        for quote, text in dict.fromkeys(INCLUDE.findall(source)):
            wanted = readable_name(text.decode("ascii", "surrogateescape"))
            starts = [home] if quote == b"<" else [here, home]
            tries = [(posixpath.join(folder, wanted), put) for folder, put in starts]
            if quote != b"<":
                tries.append((f"*/{posixpath.basename(wanted)}", here[1]))
            for sought, put in tries:
                target = posixpath.normpath(posixpath.join(put, wanted))
                if target in placed or not target.startswith("work/"):
                    break
                if found := find(posixpath.normpath(sought)):
                    placed.add(target)
                    folders = posixpath.dirname(found[1]), posixpath.dirname(target)
                    sources.append((found[0], folders))
                    yield target, found[0]
                    break
