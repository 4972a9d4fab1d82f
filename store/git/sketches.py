"""A bit for each three bytes that stand side by side in a word, to rule whole repositories out."""

from collections.abc import Iterable

SKETCH_BYTES = 4096
_SPACE = ord(" ")


def sketch_of(words: Iterable[bytes]) -> int:
    """That of part of a word has no bit which that of the word lacks."""
    text, bits = b" ".join(words), bytearray(SKETCH_BYTES)
    for first, second, third in set(zip(text, text[1:], text[2:], strict=False)):
        if _SPACE not in (first, second, third):
            place, bit = divmod((first << 10 ^ second << 5 ^ third) % (8 * SKETCH_BYTES), 8)
            bits[place] |= 1 << bit
    return int.from_bytes(bits)
