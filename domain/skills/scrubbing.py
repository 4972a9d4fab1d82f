"""Takes what may be a secret out of a text. It would rather take too much than too little."""

import math
import re
from collections import Counter
from hashlib import sha256

from domain.credentials import without_credentials
from domain.skills.secret_places import secret_places

REDACTED = "[redacted]"

_COLOURING = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
# A variable, a substitution or a path says where a secret is, and is none.
_POINTS_ELSEWHERE = re.compile(
    r"""["']?(?:\$\{?(?-i:[A-Z][A-Z0-9_]*)\}?["']?$|\$\(|\$\{\{|[~.]{1,2}/|"""
    r"""/(?:[a-z0-9_.-]+/)+[\w.-]+["']?$|\[redacted\]\W*$|(?:bearer|basic|token|[{<|])$)""",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"(?:auth|tokens?|secrets?|credentials|pass): (?:[a-z]{1,12} [a-z]|\d{1,3}\b)")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]{20,}={0,2}")
_HEXADECIMAL = re.compile(r"(?<![0-9A-Za-z])[0-9a-fA-F]{32,}(?![0-9A-Za-z])")
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_SOURCE_PATH = re.compile(r"(?:[a-z]{3,18}/){2}")
# A word, a date, or a group of a UUID.
_PLAIN_PART = re.compile(r"[0-9a-f]{0,14}|[a-z]{1,18}[0-9]{0,4}")
_POD_NAME = re.compile(r"(?:[a-z]{2,18}[0-9]?[/-])+(?:[a-z0-9]{8,10}-)?[b-df-hj-np-tv-z2-9]{5}")
# In one letter case, chance spells too many words for those to tell.
_DIGITS_AMONG_LETTERS = re.compile(r"[A-Za-z][0-9]+(?=[A-Za-z])")
_LEAST_BITS_EACH = 3.5
_MOST_IN_WORDS = 0.62


def scrub(text: str) -> str:
    """Do this before cutting a text short: half a secret is not recognised."""
    text = _COLOURING.sub("", text).replace("\r\n", "\n")
    for pattern in secret_places():
        text = pattern.sub(_without_value, text)
    text = _HEXADECIMAL.sub(REDACTED, without_credentials(text, REDACTED))
    return _LONG_RUN.sub(lambda run: _unless_random(run[0]), text)


def scrub_source(source: str) -> str:
    """Sources must stay apart, which they would not if each became the same word."""
    if scrub(source) == source:
        return source
    return f"source-{sha256(source.strip().encode()).hexdigest()[:12]}"


def _without_value(found: re.Match[str]) -> str:
    if _POINTS_ELSEWHERE.match(found["value"]) or _is_a_sentence(found):
        return found[0]
    start, end = (place - found.start() for place in found.span("value"))
    return found[0][:start] + REDACTED + found[0][end:]


def _is_a_sentence(found: re.Match[str]) -> bool:
    """As in "Fix auth: retry on 401", where a colon assigns nothing."""
    before = found.string[max(found.start() - 2, 0) : found.start()]
    return bool(re.fullmatch(r"\w ", before) and _CLAUSE.match(found.string, found.start()))


def _unless_random(run: str) -> str:
    """A path keeps its readable parts, but slashes are base64's too."""
    if _POD_NAME.fullmatch(run):
        return run
    if (
        sum(map(str.isupper, run)) * 8 >= len(run)
        and not _SOURCE_PATH.match(run)
        and _looks_random(run)
    ):
        return REDACTED
    return "/".join(REDACTED if _looks_random(part) else part for part in run.split("/"))


def _looks_random(run: str) -> bool:
    letters = re.sub("[/_-]", "", run)
    if len(letters) < 20 or all(map(_PLAIN_PART.fullmatch, re.split("[/_-]", run))):
        return False
    if (
        len(_DIGITS_AMONG_LETTERS.findall(run)) >= 2
        and run.isalnum()
        and run in (run.lower(), run.upper())
    ):
        return True
    shares = (count / len(letters) for count in Counter(letters).values())
    bits_each = -sum(share * math.log2(share) for share in shares)
    in_words = sum(len(word) for word in _WORDS.findall(run) if re.search("[aeiouy]", word, re.I))
    return bits_each >= _LEAST_BITS_EACH and in_words < len(letters) * _MOST_IN_WORDS
