"""Unicode's normal forms, in time that grows no faster than the text."""

import re
import unicodedata
from typing import Literal

# Python sorts a row of combining marks in quadratic time. No language has one this long.
_LONG_ROW = re.compile(r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){64})")


def normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _LONG_ROW.split(text))
