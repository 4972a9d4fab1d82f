"""Rows of a CSV as people save it: any separator, a title above, and columns that repeat."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from domain.errors import Invalid
from domain.normal_forms import normalised

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER, _TOP_CHARACTERS = 50, 1 << 20
_SPACING = re.compile(r"[\s_\ufeff]+")


@dataclass(frozen=True)
class Row:
    # As a spreadsheet counts, so a cell of many lines is in one row.
    number: int
    # What is filled in, by the folded name of its column.
    cells: dict[str, list[str]]
    # Each column's name as it was written, by its folded name.
    headings: dict[str, str]

    def every(self, *columns: str) -> list[str]:
        return [cell.strip() for column in columns for cell in self.cells.get(column, ())]

    def first(self, *columns: str) -> str:
        return next(iter(self.every(*columns)), "")


def folded(heading: str) -> str:
    return _SPACING.sub(" ", normalised("NFKC", heading)).strip().casefold()


def read_rows(text: str, heading: str) -> list[Row] | None:
    """Under the first row that has the heading, or None. Joined files may each have a header."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    separator = _separator(text, heading)
    if separator is None:
        return None
    rows: list[Row] = []
    widths: list[int] = []
    headings: dict[str, str] = {}
    columns: list[str] = []
    for number, cells in _numbered(text, separator):
        if _is_next_header(cells, headings) if columns else _has_heading(cells, heading):
            columns = list(map(folded, cells))
            headings = dict(zip(columns, map(str.strip, cells), strict=True))
        elif columns and (filled := _by_column(number, columns, cells)):
            rows.append(Row(number, filled, headings))
            widths.append(len(cells))
    # Its missing cells may be the very ones that restrict the issue.
    if len(widths) > 1 and 1 < widths[-1] < min(widths[:-1]) and not text.endswith(("\n", "\r")):
        raise Invalid(f"Row {rows[-1].number} lacks its last cells; the file may be cut short")
    return rows


def _reader(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str, heading: str) -> str | None:
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            top = islice(_reader(text[:_TOP_CHARACTERS], separator, False), _ROWS_ABOVE_HEADER)
            if any(_has_heading(cells, heading) for cells in top):
                return separator
    return None


def _has_heading(cells: list[str], heading: str) -> bool:
    # A title above the header may be that very word.
    return sum(map(bool, cells)) > 1 and heading in map(folded, cells)


def _is_next_header(cells: list[str], headings: dict[str, str]) -> bool:
    return len(cells) > 1 and all(cell and folded(cell[:200]) in headings for cell in cells[:3])


def _numbered(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        for number, cells in enumerate(_reader(text, separator, True), 1):
            yield number, cells
    except csv.Error:
        raise Invalid(
            f"Row {number + 1}: a quoted cell does not end as it should; the file may be cut short"
        ) from None


def _by_column(number: int, columns: list[str], cells: list[str]) -> dict[str, list[str]]:
    if any(map(str.strip, cells[len(columns) :])):
        raise Invalid(
            f"Row {number} has more cells than the header; a cell with a separator needs quotes"
        )
    filled: dict[str, list[str]] = {}
    for column, cell in zip(columns, cells, strict=False):
        if cell and not cell.isspace():
            filled.setdefault(column, []).append(cell)
    return filled
