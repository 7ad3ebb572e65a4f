"""The verdicts, as `synclab claims` prints them."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from synclab.claims.threads import THREADS
from synclab.claims.verdicts import Verdict, tally
from synclab.console import printable

COLOURS = {"holds": "green", "fails": "red", "inconclusive": "yellow", "untested": "dim"}


def show_verdicts(verdicts: list[Verdict]) -> None:
    console = Console(highlight=False)
    for letter, thread in THREADS.items():
        console.print(Text(f'\n{letter}. "{thread.title}" ({thread.site})', "bold"))
        for found in verdicts:
            if found.claim.id.startswith(letter):
                head = (found.verdict.upper(), f"bold {COLOURS[found.verdict]}")
                console.print(
                    Text.assemble(f"\n{found.claim.id:<4}", head, f"  {found.claim.text}")
                )
                details = {"Seen": found.evidence, "Rule": found.claim.rule}
                details |= {"Why": found.why, "Note": found.note}
                for name, text in details.items():
                    if text:
                        line = Text.assemble((f"{name}: ", "dim"), printable(text))
                        console.print(Padding(line, (0, 0, 0, 4), expand=False))
    counts = ", ".join(f"{count} {name}" for name, count in tally(verdicts).items())
    console.print(Text(f"\n{counts}. Brackets are 95% intervals from the repetitions."))
