"""Applies a diff as a person writes one: with no line numbers, and `...` between its hunks."""


def edited(text, diff):
    """Indentation does not count. A hunk that only adds lines adds them at the top."""
    lines = text.splitlines()
    for hunk in diff.split("\n...\n"):
        old = [line[1:].strip() for line in hunk.splitlines() if not line.startswith("+")]
        new = [line[1:] for line in hunk.splitlines() if not line.startswith("-")]
        bare = [line.strip() for line in lines]
        places = [at for at in range(len(bare)) if bare[at : at + len(old)] == old] if old else [0]
        assert len(places) == 1, f"This hunk fits in {len(places)} places:\n{hunk}"
        lines[places[0] : places[0] + len(old)] = new
    return "\n".join(lines) + "\n"
