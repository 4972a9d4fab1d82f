"""Hides secrets in text, as they are and as programs commonly encode them."""

import base64
import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

MASK = "***"
# A stream holds back about this much of a line that does not end.
MAX_HELD = 64 << 10

# Shorter encodings would mostly match innocent text.
_LEAST_ENCODED = 4
# Where `base64`, OpenSSL and MIME break their lines.
_WRAP = re.compile(r"\n(?:(?<=[\w+/-]{60}\n)|(?<=[\w+/-]{60}\r\n))", re.ASCII)
_URL_SAFE = str.maketrans("+/", "-_")
_HTML_SAFE = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&"}

Span = tuple[int, int]


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._forms: set[str] = set()
        self.longest = 0
        # Its time grows with the number of forms, and its memory with their length.
        self.cost = 0
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        if not secret.strip():
            return
        lines = [line.strip() for line in secret.strip().splitlines()]
        # A lone brace of a JSON key gives nothing away, and hiding all braces would.
        forms = {line for line in lines if len(lines) == 1 or any(map(str.isalnum, line))}
        for value in {secret, secret.strip()}:
            forms.update(form for form in _encodings(value) if len(form) >= _LEAST_ENCODED)
        self.cost += sum(1 + len(form) // 2000 for form in forms - self._forms)
        self._forms |= forms
        self.longest = max([self.longest, *map(len, forms)])

    def reveals(self, text: str) -> bool:
        return bool(self.spans(text))

    def redact(self, text: str) -> str:
        pieces, shown = [], 0
        for start, end in self.spans(text):
            pieces += [text[shown:start], MASK]
            shown = end
        return "".join([*pieces, text[shown:]])

    def spans(self, text: str) -> list[Span]:
        """In order, with those that overlap made one, so that no part of either is left."""
        merged: list[Span] = []
        for start, end in sorted([*self._find(text), *self._find_wrapped(text)]):
            if merged and start < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def _find(self, text: str) -> Iterator[Span]:
        for form in self._forms:
            start = text.find(form)
            while start >= 0:
                yield start, start + len(form)
                # Of the matches that overlap this one, the last covers the others.
                overlapping = text.rfind(form, start + 1, start + 2 * len(form) - 1)
                start = overlapping if overlapping >= 0 else text.find(form, start + len(form))

    def _find_wrapped(self, text: str) -> Iterator[Span]:
        *lines, last = _WRAP.split(text)
        if not lines:
            return
        # Where each line starts once they are joined, and where it starts in the text.
        joined, original = [0], [0]
        for line in lines:
            joined.append(joined[-1] + len(line.removesuffix("\r")))
            original.append(original[-1] + len(line) + 1)

        def place(at: int) -> int:
            number = bisect_right(joined, at) - 1
            return original[number] + at - joined[number]

        for start, end in self._find("".join(line.removesuffix("\r") for line in lines) + last):
            yield place(start), place(end - 1) + 1


class RedactedStream:
    """For text that comes in pieces, which may end anywhere inside a secret."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._held = ""

    def feed(self, text: str) -> str:
        """What is now safe to pass on."""
        held = self._held + text
        end = held.rfind("\n")
        while end >= 0 and _WRAP.match(held, end):
            end = held.rfind("\n", 0, end)
        cut = end + 1
        # Twice, to leave room for line breaks inside an encoding.
        reach = 2 * self._redactor.longest
        if len(held) - cut > MAX_HELD + reach:
            cut = len(held) - reach
            straddling = (span for span in self._redactor.spans(held) if span[0] < cut < span[1])
            cut = next(straddling, (cut,))[0]
        self._held = held[cut:]
        return self._redactor.redact(held[:cut])

    def flush(self) -> str:
        held, self._held = self._held, ""
        return self._redactor.redact(held)


def _encodings(value: str) -> Iterator[str]:
    raw = value.encode(errors="replace")
    for encoded in _base64_forms(raw):
        yield from (encoded, encoded.translate(_URL_SAFE))
    # Libraries differ in what they leave alone, and in the case of the digits.
    for encoded in (quote_plus(raw), *(quote(raw, safe) for safe in ("", "/", "!*'()"))):
        yield from (encoded, re.sub("%..", lambda escape: escape[0].lower(), encoded))
    for is_ascii in (True, False):
        encoded = json.dumps(value, ensure_ascii=is_ascii)[1:-1]
        yield from (encoded, encoded.replace("/", "\\/"), encoded.translate(_HTML_SAFE))
    # As a shell's trace quotes it.
    yield value.replace("'", "'\\''")


def _base64_forms(raw: bytes) -> Iterator[str]:
    """At each offset in a longer text, the characters that depend on these bytes alone."""
    yield base64.b64encode(raw).decode()
    for offset, skipped in enumerate((0, 2, 3)):
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        yield encoded[skipped : (offset + len(raw)) * 8 // 6]
