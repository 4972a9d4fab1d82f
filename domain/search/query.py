"""What someone typed, as things to find and filters; and where a text holds those things."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise

from domain.errors import Invalid
from domain.intervals import joined
from domain.search.words import FOLDING, composed, fold, has_letter_at, is_unspaced, runs_of

MAX_RUNS = 32
EXCERPT_LENGTH = 200
LEAD_LENGTH = 40

# Phones and word processors curl the quotes that are typed.
_QUOTES = '"“”„'
_QUOTED = f'"[^"]*"|[“„][^{_QUOTES}]*[“”]'
_FILTER = re.compile(
    rf"{_QUOTED}|(?<!\S)(type|project|author|repo|path):({_QUOTED}|[^\s:]\S*)", re.I
)
_PIECE = re.compile(rf"({_QUOTED})|(\S+)")

# The start and the end of a match, in characters.
Highlight = tuple[int, int]


@dataclass(frozen=True)
class Asked:
    # Without its filters.
    text: str
    filters: dict[str, str]

    @property
    def pieces(self) -> list[str]:
        """Each must be found. One in quotes may hold spaces."""
        pieces = (quoted[1:-1] or word for quoted, word in _PIECE.findall(self.text))
        return [piece for piece in pieces if piece]

    @property
    def expression(self) -> str | None:
        is_slashed = len(self.text) > 2 and self.text[0] == self.text[-1] == "/"
        return self.text[1:-1] if is_slashed else None


def parse_query(typed: str) -> Asked:
    filters: dict[str, str] = {}

    def take(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        filters[found[1].lower()] = found[2].strip(_QUOTES)
        return ""

    return Asked(_FILTER.sub(take, typed).strip(), filters)


class Finder:
    """The index knows only that a text has the words. This sees whether they stand as asked."""

    def __init__(self, asked: Asked) -> None:
        pieces = [runs for piece in asked.pieces if (runs := runs_of(piece))]
        self.runs = [run for runs in pieces for run in runs]
        if len(self.runs) > MAX_RUNS:
            raise Invalid(f"A search can have {MAX_RUNS} words")
        self.is_unfinished = not asked.text.endswith(tuple(_QUOTES))
        # Words that must stand side by side, as the index knows them.
        finished = [
            *pieces[:-1],
            *(runs[:-1] if self.is_unfinished else runs for runs in pieces[-1:]),
        ]
        self.pairs = [
            pair for runs in finished for pair in pairwise(runs) if not any(map(is_unspaced, pair))
        ]
        self._whole = [_Piece(runs, may_go_on=False) for runs in pieces]
        self._begun = [
            *self._whole[:-1],
            *(_Piece(runs, self.is_unfinished) for runs in pieces[-1:]),
        ]

    def finds(self, title: str, body: str) -> bool:
        title, body = fold(title), fold(body)
        pieces = zip(self._begun, self._whole, strict=True)
        return all(any(begun.spans(title)) or any(whole.spans(body)) for begun, whole in pieces)

    def excerpt(self, text: str) -> tuple[str, list[Highlight]]:
        """One line, from shortly before the first match."""
        text = " ".join(composed(text).split())
        first = min((start for start, _ in self._highlights(text, first_only=True)), default=0)
        start = text.find(" ", first - LEAD_LENGTH, first) + 1 if first > LEAD_LENGTH else 0
        start = start or max(0, first - LEAD_LENGTH)
        end = start + EXCERPT_LENGTH
        shown = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
        return shown, self._highlights(shown)

    def mark_title(self, title: str) -> list[Highlight]:
        return self._highlights(title)

    def _highlights(self, text: str, first_only: bool = False) -> list[Highlight]:
        folded = text.lower() if text.isascii() else text.translate(FOLDING)
        most = 1 if first_only else None
        spans = [span for piece in self._begun for span in islice(piece.spans(folded), most)]
        if not text.isascii():
            ends = list(accumulate(len(FOLDING[ord(character)]) for character in text))
            spans = [
                (bisect_right(ends, start), bisect_left(ends, end) + 1) for start, end in spans
            ]
        return joined(spans)


class _Piece:
    """Its edges are checked apart, since a pattern that knows letters takes 5 ms to compile."""

    def __init__(self, runs: list[str], may_go_on: bool) -> None:
        self._pattern = re.compile(r"[\W_]*".join(map(re.escape, runs)))
        self._starts_word = not is_unspaced(runs[0])
        self._ends_word = not (may_go_on or is_unspaced(runs[-1]))

    def spans(self, folded: str) -> Iterator[Highlight]:
        place = 0
        while found := self._pattern.search(folded, place):
            start, end = found.span()
            if (self._starts_word and has_letter_at(folded, start - 1)) or (
                self._ends_word and has_letter_at(folded, end)
            ):
                place = start + 1
            else:
                yield start, end
                place = end
