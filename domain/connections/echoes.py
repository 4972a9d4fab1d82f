"""Takes a secret out of a reply, however the receiver's libraries have escaped it.

No two agree on which characters to escape, so escapes are undone before the secret is looked for.
"""

import html
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from domain.redaction import Redactor, Span

# As for an address inside another, or JSON inside a page.
_LAYERS = 2
# What two layers can make of one character: `%26%23x27%3B`.
_MOST_GROWTH = 12
# A shorter user name or password would mostly match innocent text.
_LEAST_PART = 6

Unescape = Callable[[str], str]

_ESCAPES: tuple[tuple[re.Pattern[str], Unescape], ...] = (
    (re.compile(r"%[2-7][0-9A-Fa-f]"), unquote),
    (re.compile(r"\\(?:u00[2-7][0-9A-Fa-f]|[\\/\"])"), lambda found: json.loads(f'"{found}"')),
    (re.compile(r"&(?:#[0-9]{2,7}|#[xX][0-9A-Fa-f]{2,6}|[A-Za-z]{2,16});"), html.unescape),
)


class EchoRedactor(Redactor):
    def __init__(self, secret: str) -> None:
        parts = {secret, *(part for part in secret.split(":", 1) if len(part) >= _LEAST_PART)}
        in_hex = {part.encode().hex() for part in parts}
        in_forms = {part.replace(" ", "+") for part in parts}
        super().__init__({*parts, *in_forms, *in_hex, *map(str.upper, in_hex)})
        self.longest_echo = len(secret) * _MOST_GROWTH

    def _find(self, text: str, layers: int = _LAYERS) -> Iterator[Span]:
        yield from super()._find(text)
        # One kind at a time, since the secret itself may hold what looks like another.
        for pattern, unescape in _ESCAPES if layers else ():
            if pattern.search(text):
                plain, place = _unescaped(text, pattern, unescape)
                for start, end in self._find(plain, layers - 1):
                    yield place(start), place(end)


def _unescaped(
    text: str, pattern: re.Pattern[str], unescape: Unescape
) -> tuple[str, Callable[[int], int]]:
    """The text without those escapes, and where each place in that was before."""
    # Where each escape ends in the plain text, and how far the original is ahead from there on.
    ends, shifts = [0], [0]

    def undo(found: re.Match[str]) -> str:
        character = unescape(found[0])
        if len(character) != 1:
            return found[0]
        shifts.append(shifts[-1] + len(found[0]) - 1)
        ends.append(found.end() - shifts[-1])
        return character

    return pattern.sub(undo, text), lambda at: at + shifts[bisect_right(ends, at) - 1]
