"""Turns text into the terms that are indexed, with letter case and accents folded away."""

import re
import unicodedata
from functools import cache

from domain.normal_forms import normalised

MAX_TERM_LENGTH = 64
# A title is also indexed by its words' first letters, so that it is found while it is being typed.
PREFIX_LENGTHS = (5, 3)
MAX_BEGINNING_LENGTH = 16

# Thai and Lao, Myanmar, Khmer, kana, Han and Hangul: words there are not parted by spaces.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\U00020000-\U0003ffff"
)
_SPACED = f"[^\\W_{UNSPACED}]"
# The scripts of India and Sri Lanka, but for their full stops. `\w` leaves out their vowel signs.
_INDIC = "[\u0900-\u0963\u0966-\u0dff]"

_RUN = re.compile(f"{_SPACED}+(?:{_INDIC}{_SPACED}*)*|[{UNSPACED}]+")
# What the above comes to for ASCII, several times as fast.
_ASCII_RUN = re.compile("[a-z0-9]+")
_HALF_WIDTH_KANA = re.compile("[\uff66-\uff9f]+")
_IS_LETTER = re.compile(f"{_SPACED}|{_INDIC}").match
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
# Accents, and the vowel points of Hebrew and Arabic. Other scripts' marks tell words apart.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670]")
# Soft hyphens, joiners and variation selectors, which pasted text holds unseen.
_INVISIBLE = re.compile("[\u00ad\u200d\u2060\ufe00-\ufe0f\ufeff]")
# Unicode does not take these apart.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
)


class _Folding(dict[int, str]):
    """A character at a time, so that a place in folded text can be traced back."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code)).casefold().translate(_PLAIN)
        self[code] = unicodedata.normalize("NFC", _INVISIBLE.sub("", _ACCENTS.sub("", parts)))
        return self[code]


FOLDING = _Folding()


def composed(text: str) -> str:
    """Half-width kana have their voicing marks apart, and only join them at full width."""
    widened = _HALF_WIDTH_KANA.sub(lambda kana: unicodedata.normalize("NFKC", kana[0]), text)
    return normalised("NFC", widened)


def fold(text: str) -> str:
    return text.lower() if text.isascii() else composed(text).translate(FOLDING)


def accented_forms(character: str) -> str:
    """The character, and the Latin, Greek and Cyrillic letters that fold as it does."""
    return character + _letters_by_folding().get(FOLDING[ord(character)], "")


@cache
def _letters_by_folding() -> dict[str, str]:
    letters: dict[str, str] = {}
    for code in (*range(0x41, 0x500), *range(0x1E00, 0x2000)):
        if chr(code).isalpha():
            letters[FOLDING[code]] = letters.get(FOLDING[code], "") + chr(code)
    return letters


def runs_of(text: str) -> list[str]:
    """Words, and whole stretches of a script without spaces."""
    return (_ASCII_RUN if text.isascii() else _RUN).findall(fold(text))


def is_unspaced(run: str) -> bool:
    return _IS_UNSPACED(run) is not None


def has_letter_at(text: str, index: int) -> bool:
    """Of a script whose words are parted by spaces."""
    return index >= 0 and _IS_LETTER(text, index) is not None


def terms_to_find(run: str) -> list[str]:
    if len(run) > 1 and is_unspaced(run):
        return [run[index : index + 2] for index in range(len(run) - 1)]
    return [run[:MAX_TERM_LENGTH]]


def prefix_to_find(run: str) -> str | None:
    fitting = (run[:length] + "*" for length in PREFIX_LENGTHS if len(run) >= length)
    return None if is_unspaced(run) else next(fitting, None)


def beginning_to_find(run: str) -> str | None:
    """Where that says more than `prefix_to_find` does."""
    is_longer = len(run) > min(PREFIX_LENGTHS) and len(run) not in PREFIX_LENGTHS
    return run[:MAX_BEGINNING_LENGTH] if is_longer else None


def beginnings_of(run: str) -> set[str]:
    lengths = range(min(len(run), MAX_BEGINNING_LENGTH + 1))
    return set(filter(None, (beginning_to_find(run[:length]) for length in lengths)))


def terms_to_index(in_order: list[str], is_title: bool) -> set[str]:
    runs = set(in_order)
    terms = {run[:MAX_TERM_LENGTH] for run in runs}
    if not all(map(str.isascii, runs)):
        for run in filter(is_unspaced, runs):
            terms.discard(run[:MAX_TERM_LENGTH])
            terms.update(run, terms_to_find(run))
    if is_title:
        terms |= {
            run[:length] + "*" for length in PREFIX_LENGTHS for run in runs if len(run) > length
        }
    return terms
