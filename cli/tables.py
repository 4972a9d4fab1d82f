"""Lists: fitted to a terminal, and whole in a pipe."""

import re
import shutil
import sys
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from client.terminal import inert

# Only prose is cut to fit. What is typed again, such as a name or an address, never is.
PROSE_COLUMNS = frozenset(
    {"title", "summary", "description", "excerpt", "topic", "reason"}
    | {"labels", "assignees", "last_error", "last_problem", "error", "data"}
)
NARROWEST_PROSE = 22
# Left out, in this order, when cutting is not enough.
SPARE_COLUMNS = ("created_at", "updated_at", "labels", "event", "priority", "base")
GAP = "  "


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Aligned under headings on a terminal; in a pipe, tab-separated rows alone."""
    rows = [[re.sub(r"[\t\n]", " ", inert(cell)) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        sys.stdout.writelines("\t".join(row) + "\n" for row in rows)
        return
    rows.insert(0, [heading.replace("_", " ").upper() for heading in headings])
    columns = zip(headings, *rows, strict=True)
    wanted = {heading: max(map(_width, cells)) for heading, *cells in columns}
    widths = _fit(wanted, shutil.get_terminal_size().columns)
    for row in rows:
        cells = dict(zip(headings, row, strict=True))
        print(GAP.join(_sized(cells[name], width) for name, width in widths.items()).rstrip())


def _fit(wanted: dict[str, int], room: int) -> dict[str, int]:
    """The width of each column that is shown. The widest prose gives way first."""
    for limit in range(max(room, NARROWEST_PROSE), NARROWEST_PROSE - 1, -1):
        widths = {
            name: min(width, limit) if name in PROSE_COLUMNS else width
            for name, width in wanted.items()
        }
        if sum(widths.values()) + len(GAP) * (len(widths) - 1) <= room:
            return widths
    if spare := next((name for name in SPARE_COLUMNS if name in wanted), None):
        return _fit({name: width for name, width in wanted.items() if name != spare}, room)
    return widths


def _sized(cell: str, width: int) -> str:
    if _width(cell) > width:
        ends = accumulate(map(_width, cell))
        cell = cell[: next(at for at, end in enumerate(ends) if end >= width)] + "…"
    return cell + " " * (width - _width(cell))


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))
