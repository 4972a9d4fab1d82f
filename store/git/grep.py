"""Finds lines in a corpus, with RE2: no expression can make that take more than linear time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

from domain.errors import Invalid
from domain.intervals import joined
from domain.search.operations import Excerpt
from domain.search.words import accented_forms, composed, fold
from store.git.corpus import Corpus, File

# So few are quicker to scan one by one than with all the text between them.
FEW_FILES = 1000
LINES_SHOWN = 3
LEAD_BYTES = 80
LINE_BYTES = 240

_COMBINING = r"[\x{300}-\x{36f}]*"


@dataclass(frozen=True)
class Pattern:
    _compiled: Any

    @classmethod
    def of(cls, source: str) -> "Pattern":
        options = re2.Options()
        options.never_nl = options.never_capture = True
        options.log_errors = False  # That would put the query in a log file.
        try:
            return cls(re2.compile(f"(?m){source}".encode(), options))
        except re2.error as error:
            cause = error.args[0].decode(errors="replace").replace("(?m)", "")
            raise Invalid(f"That is no regular expression in RE2's syntax: {cause}") from None

    def find(self, text: Any, start: int, end: int) -> tuple[int, int] | None:
        found = self._compiled.search(text, start, end)
        return found.span() if found else None


class Needle(NamedTuple):
    """Most files are ASCII, and a pattern that need not allow for accents is many times quicker."""

    for_ascii: Pattern
    for_others: Pattern

    @classmethod
    def expression(cls, source: str) -> "Needle":
        return cls(Pattern.of(source), Pattern.of(source))

    @classmethod
    def literal(cls, text: str) -> "Needle":
        """It ignores letter case and accents."""
        letters = (f"[{_spelled(accented_forms(one))}]{_COMBINING}" for one in composed(text))
        plain = _spelled(fold(text) or text)
        return cls(Pattern.of(f"(?i){plain}"), Pattern.of(f"(?i){''.join(letters)}|{plain}"))


def _spelled(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


class FileMatch(NamedTuple):
    path: str
    lines: list[Excerpt]


def grep(
    corpus: Corpus, files: Sequence[File], needles: Sequence[Needle], limit: int
) -> list[FileMatch]:
    """The first files that hold every needle. The first needle should be the rarest."""
    for_ascii, for_others = zip(*needles, strict=True)
    plain = [file for file in files if file.is_ascii and file.end]
    likely = _holding(corpus, plain, for_ascii[0]) if len(plain) > FEW_FILES else plain
    matches = []
    for file in chain(likely, (file for file in files if not file.is_ascii)):
        patterns = for_ascii if file.is_ascii else for_others
        if all(pattern.find(corpus.text, file.start, file.end - 1) for pattern in patterns):
            lines = _lines(corpus.text[file.start : file.end], patterns)
            matches.append(FileMatch(file.path, lines))
            if len(matches) == limit:
                break
    return matches


def _holding(corpus: Corpus, files: Sequence[File], pattern: Pattern) -> Iterator[File]:
    """One scan runs on through many files, which is quicker than a scan for each."""
    ends, index = [file.end for file in files], 0
    while index < len(files):
        found = pattern.find(corpus.text, files[index].start, ends[-1] - 1)
        if found is None:
            return
        index = bisect_right(ends, found[0])
        # It may lie between two of these files. Several paths may share one text.
        while index < len(files) and files[index].start <= found[0]:
            yield files[index]
            index += 1


def _lines(text: bytes, patterns: Sequence[Pattern]) -> list[Excerpt]:
    lines: list[Excerpt] = []
    position, number = 0, 1
    while len(lines) < LINES_SHOWN and position < len(text):
        found = patterns[0].find(text, position, len(text) - 1)
        if found is None:
            break
        line_start, line_end = text.rfind(b"\n", 0, found[0]) + 1, text.index(b"\n", found[0])
        number += text.count(b"\n", position, line_start)
        start = max(line_start, found[0] - LEAD_BYTES)
        lines.append(_excerpt(text[start : min(line_end, start + LINE_BYTES)], patterns, number))
        position, number = line_end + 1, number + 1
    return lines


def _excerpt(line: bytes, patterns: Sequence[Pattern], number: int) -> Excerpt:
    def characters(size: int) -> int:
        return len(line[:size].decode(errors="replace"))

    found = filter(None, (pattern.find(line, 0, len(line)) for pattern in patterns))
    spans = [(characters(start), characters(end)) for start, end in found if start < end]
    return Excerpt(line.decode(errors="replace"), joined(spans), number)
