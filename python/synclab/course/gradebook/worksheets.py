"""Recognises Moodle's grading worksheet in any language, by the order and content of its columns.

mod/assign/gradingtable.php writes the participant, their name and other fields unless marking is
anonymous, the status, perhaps a group, the grade, the maximum, and then the times of the last
submission and of the last grade.
"""

import re

from synclab.course.submissions.file_names import folded

PARTICIPANT = re.compile(r"(\D+)(\d+)")
STATUS = {"status", "statut", "estado", "estat", "stato", "stav", "статус"}
GROUP = {"group", "gruppe", "groupe", "grupo", "gruppo", "groep", "grup", "grupa", "группа"}


def english_columns(titles: list[str], lines: list[list[str]]) -> dict[int, str]:
    """Returns the folded English name of each column that it knows, or none for another table."""

    def cells(column: int) -> set[str]:
        return {line[column] for line in lines}

    def hold(column: int, pattern: str) -> bool:
        return all(re.fullmatch(pattern, cell) for cell in cells(column))

    if not lines or not hold(0, PARTICIPANT.pattern):
        return {}
    times = [
        column
        for column, title in enumerate(titles)
        if re.search(r"[(\uff08]", title) and hold(column, r"-?|.*\d[:.]\d\d.*\d.*|.*\d:\d\d.*")
    ]
    same = [c for c in range(3, times[0] if times else 0) if len(cells(c)) == 1]
    maximum = max((column for column in same if hold(column, r"\d+([.,]\d+)?")), default=0)
    if not maximum:
        return {}
    names = {0: "identifier", maximum - 1: "grade", maximum: "maximumgrade"}
    names |= {times[0]: "lastmodifiedsubmission"} | {times[-1]: "lastmodifiedgrade"}
    for column in range(1, maximum - 1):
        if folded(titles[column]) in STATUS or maximum == 3:
            names[column] = "status"
        elif folded(titles[column]) in GROUP:
            names[column] = "group"
        elif column == 1:
            names[column] = "fullname"
        elif hold(column, r"\S+@\S+") and "emailaddress" not in names.values():
            names[column] = "emailaddress"
    return names
