"""A bit for each four bytes that stand side by side in a word, to rule whole repositories out."""

from collections.abc import Collection
from zlib import crc32

SKETCH_BYTES = 4096
# More would set nearly every bit.
MAX_WORDS = 50_000


def sketch_of(words: Collection[bytes]) -> int:
    """That of part of a word has no bit which that of the word lacks."""
    if len(words) > MAX_WORDS:
        return (1 << 8 * SKETCH_BYTES) - 1
    bits = bytearray(SKETCH_BYTES)
    for four in {word[start : start + 4] for word in words for start in range(len(word) - 3)}:
        place, bit = divmod(crc32(four) % (8 * SKETCH_BYTES), 8)
        bits[place] |= 1 << bit
    return int.from_bytes(bits)
