"""Finds lines in a corpus, with RE2: no expression can make that take more than linear time."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple
from unicodedata import normalize

import re2  # type: ignore[import-untyped]

from domain.errors import Invalid
from domain.intervals import joined
from domain.search.operations import Excerpt
from domain.search.words import accented_forms, composed, fold
from store.git.corpus import Corpus, File, Stretch, words_in

# So few are quicker to scan one by one than with all the text between them.
FEW_FILES = 1000
LINES_SHOWN = 3
LEAD_BYTES = 80
LINE_BYTES = 240

Span = tuple[int, int]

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

    def find(self, text: Any, start: int, end: int) -> Span | None:
        found = self._compiled.search(text, start, end)
        return found.span() if found else None


class Needle(NamedTuple):
    """Most files are ASCII, and a pattern that need not allow for accents is many times quicker."""

    for_ascii: Pattern
    for_others: Pattern
    # Each is part of a word of any file that matches.
    words: set[bytes]

    @classmethod
    def expression(cls, source: str) -> "Needle":
        return cls(Pattern.of(source), Pattern.of(source), set())

    @classmethod
    def literal(cls, text: str) -> "Needle":
        """It ignores letter case and accents."""
        letters = (f"[{_spelled(accented_forms(one))}]{_COMBINING}" for one in composed(text))
        plain = fold(text) or text
        # With (?i), k and s would also match signs outside ASCII, which stops RE2 skipping ahead.
        cased = (f"[{_spelled(one + one.upper() if one.isascii() else one)}]" for one in plain)
        # Files may hold Hangul and kana in parts, or at half width.
        spellings = {plain} if text.isascii() else {plain, text, normalize("NFD", text)}
        others = ["".join(letters), *map(_spelled, sorted(spellings))]
        return cls(
            Pattern.of("".join(cased)),
            Pattern.of(f"(?i){'|'.join(others)}"),
            words_in(plain.encode()),
        )


def _spelled(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


class FileMatch(NamedTuple):
    path: str
    lines: list[Excerpt]


def grep(
    corpus: Corpus, files: Sequence[File], needles: Sequence[Needle], limit: int
) -> list[FileMatch]:
    """The first files that hold every needle. The first needle should be the rarest."""
    for_ascii, for_others, _ = zip(*needles, strict=True)
    files = [file for file in files if file.text.end]
    likely: Iterable[File]
    if words := [word for needle in needles for word in needle.words]:
        likely = _with_words(corpus, files, words)
    else:
        plain = [file for file in files if file.is_ascii]
        find = partial(for_ascii[0].find, corpus.text)
        others = (file for file in files if not file.is_ascii)
        likely = chain(_holding(plain, [file.text for file in plain], find), others)
    matches = []
    for file in likely:
        patterns = for_ascii if file.is_ascii else for_others
        start, end = file.text.start, file.text.end
        if all(pattern.find(corpus.text, start, end - 1) for pattern in patterns[1:]) and (
            lines := _lines(corpus.text[start:end], patterns)
        ):
            matches.append(FileMatch(file.path, lines))
            if len(matches) == limit:
                break
    return matches


def _with_words(corpus: Corpus, files: Sequence[File], words: Sequence[bytes]) -> Iterator[File]:
    """The longest is likely the rarest."""
    longest, *others = sorted(words, key=len, reverse=True)
    find = partial(Pattern.of(_spelled(longest.decode())).find, corpus.words)
    for file in _holding(files, [file.words for file in files], find):
        if all(corpus.words.find(word, file.words.start, file.words.end) >= 0 for word in others):
            yield file


def _holding(
    files: Sequence[File], stretches: Sequence[Stretch], find: Callable[[int, int], Span | None]
) -> Iterator[File]:
    """One scan runs on through many files, which is quicker than a scan for each."""
    if len(files) <= FEW_FILES:
        pairs = zip(files, stretches, strict=True)
        yield from (file for file, own in pairs if find(own.start, own.end - 1))
        return
    ends, index = [stretch.end for stretch in stretches], 0
    while index < len(files):
        found = find(stretches[index].start, ends[-1] - 1)
        if found is None:
            return
        index = bisect_right(ends, found[0])
        # It may lie between two of these files. Several paths may share one text.
        while index < len(files) and stretches[index].start <= found[0]:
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
        line = text[start : min(line_end, start + LINE_BYTES)]
        first = (found[0] - start, min(found[1] - start, len(line)))
        lines.append(_excerpt(line, first, patterns[1:], number))
        position, number = line_end + 1, number + 1
    return lines


def _excerpt(line: bytes, first: Span, others: Sequence[Pattern], number: int) -> Excerpt:
    found = [first, *filter(None, [pattern.find(line, 0, len(line)) for pattern in others])]
    spans = [(start, end) for start, end in found if start < end]
    if not line.isascii():
        spans = [(_characters(line[:start]), _characters(line[:end])) for start, end in spans]
    return Excerpt(line.decode(errors="replace"), joined(spans) if others else spans, number)


def _characters(text: bytes) -> int:
    return len(text.decode(errors="replace"))
