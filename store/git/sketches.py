"""A bit for each four bytes that stand side by side in a word, to rule whole repositories out."""

from collections.abc import Iterable
from zlib import crc32

SKETCH_BYTES = 4096


def sketch_of(words: Iterable[bytes]) -> int:
    """That of part of a word has no bit which that of the word lacks."""
    bits = bytearray(SKETCH_BYTES)
    for four in {word[start : start + 4] for word in words for start in range(len(word) - 3)}:
        place, bit = divmod(crc32(four) % (8 * SKETCH_BYTES), 8)
        bits[place] |= 1 << bit
    return int.from_bytes(bits)
