"""Takes what may be a secret out of a text. It would rather take too much than too little."""

import math
import re
from collections import Counter

from domain.credentials import find_credentials

REDACTED = "[redacted]"

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd?|pin)|secret|token|credentials?|"
    r"(?:api|access|account|private|secret|signing|encryption|master|license|client)[_-]?key|"
    r"(?<=[_-])key|(?<![a-z])auth|authorization|cookie|dsn)"
)
_VALUE = r"""(?P<value>"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s"'&;,]+)"""
# Each takes out its group `value`. Every repetition before that is bounded, to keep it linear.
_AFTER_A_SIGN = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<value>-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
        r"(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z))",
        r"authorization:\s{0,3}\w{1,12}[ ]{1,3}(?P<value>[\w.~+/=-]+)",
        r"\b(?:bearer|basic)[ ]{1,3}(?!(?-i:[a-z]{1,16}\b))(?P<value>[\w.~+/=-]{8,})",
        r"cookie:[ ]{0,3}(?P<value>[^\n\"']+)",
        r"://[^\s/:@]{0,200}:(?P<value>[^\s/]{1,500})@",
        r"(?<=\s)(?:-u|--user)[ =]['\"]?[^\s:]{1,200}:(?P<value>[^\s'\"]+)",
        rf"\b(?:mysql|mysqldump|mariadb)\b[^\n]{{0,200}}?\s(?-i:-p)(?!\s){_VALUE}",
        rf"\b(?:sshpass|login)\b[^\n]{{0,200}}?\s-p\s{{1,3}}{_VALUE}",
        rf"\bredis-cli\b[^\n]{{0,200}}?\s-a\s{{1,3}}{_VALUE}",
        r"\b(?:password|identified by)\s{1,3}(?P<value>'[^'\n]*'|\"[^\"\n]*\")",
        rf"\b(?:password|passphrase|secret|token|api key) (?:is|was)[: ]{{1,3}}"
        rf"(?=\S{{0,60}}[^\sa-z.,]){_VALUE}",
        rf"""{_SECRET_NAME}\\?["']?[ \t]{{0,3}}(?:=>|:=|[=:])[ \t]{{0,3}}(?![=:/]){_VALUE}""",
        rf"(?<=\s)--[\w-]{{0,40}}?{_SECRET_NAME}[ ]{{1,3}}(?!-){_VALUE}",
        r"(?<![\w-])(?P<value>(?-i:eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    )
]
# A variable, a substitution or a path says where a secret is, and is none.
_POINTS_ELSEWHERE = re.compile(
    r"""["']?(?:\$\{?(?-i:[A-Z][A-Z0-9_]*)\}?["']?$|\$\(|\$\{\{|[~.]{1,2}/|"""
    r"""/(?:[a-z0-9_.-]+/)+[\w.-]+["']?$|\[redacted\]["']?$|(?:bearer|basic)$)""",
    re.IGNORECASE,
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]{20,}={0,2}")
_HEXADECIMAL = re.compile(r"(?<![0-9A-Za-z])[0-9a-fA-F]{32,}(?![0-9A-Za-z])")
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
# A word, a date, or a group of a UUID.
_PLAIN_PART = re.compile(r"[0-9a-f]{0,14}|[a-z]{1,18}[0-9]{0,4}")
# In one letter case, chance spells too many words for those to tell.
_DIGITS_AMONG_LETTERS = re.compile(r"[A-Za-z][0-9]+(?=[A-Za-z])")
_LEAST_BITS_EACH = 3.5
_MOST_IN_WORDS = 0.62


def scrub(text: str) -> str:
    """Do this before cutting a text short: half a secret is not recognised."""
    for pattern in _AFTER_A_SIGN:
        text = pattern.sub(_without_value, text)
    for credential in {found.text for found in find_credentials(text)}:
        text = text.replace(credential, REDACTED)
    text = _HEXADECIMAL.sub(REDACTED, text)
    return _LONG_RUN.sub(lambda run: _unless_random(run[0]), text)


def _without_value(found: re.Match[str]) -> str:
    if _POINTS_ELSEWHERE.match(found["value"]):
        return found[0]
    start, end = (place - found.start() for place in found.span("value"))
    return found[0][:start] + REDACTED + found[0][end:]


def _unless_random(run: str) -> str:
    """A path keeps its readable parts, but slashes are base64's too."""
    if sum(map(str.isupper, run)) * 8 >= len(run) and _looks_random(run):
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
