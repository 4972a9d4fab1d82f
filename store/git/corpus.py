"""A commit's text files end to end in one file, which is far quicker to scan than packs are.

A second file has the distinct words of each, folded. It is far smaller, and tells which to scan.
Both lie in the repository's disposable copy. After a push, only the new blobs are added.
"""

import asyncio
import mmap
import os
import secrets
import tempfile
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import msgspec

from domain.code.names import path_text
from domain.search.words import fold
from store.git.contents import is_binary
from store.git.reader import Reader
from store.git.sketches import SKETCH_BYTES, sketch_of

MAX_FILE_BYTES = 1 << 20

# Capitals become small, and the rest of ASCII, but for letters and digits, parts words.
_PARTING = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()

_locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)


class Stretch(msgspec.Struct, array_like=True, frozen=True, order=True, gc=False):
    """It ends with a line break."""

    start: int
    end: int


class File(msgspec.Struct, array_like=True, frozen=True, order=True, gc=False):
    """One that is binary or too large has neither text nor words."""

    text: Stretch
    words: Stretch
    is_ascii: bool
    path: str
    blob: str


# A file's fields before its path.
_Span = tuple[Stretch, Stretch, bool]
# By blob, and all their words.
_Added = tuple[dict[str, _Span], set[bytes]]
_NO_TEXT = (Stretch(0, 0), Stretch(0, 0), True)


class _Contents(msgspec.Struct):
    commit: str
    text_file: str
    # In the order of their text.
    files: list[File]
    sketch: bytes


@dataclass(frozen=True)
class Corpus:
    files: list[File]
    # It also holds text that the commit no longer has.
    text: mmap.mmap
    words: mmap.mmap
    # Of its words and its paths.
    sketch: int


_decode = msgspec.msgpack.Decoder(_Contents).decode


async def open_corpus(reader: Reader, commit: str) -> Corpus:
    directory = await reader.directory() / "corpus"
    async with _locks[directory]:
        directory.mkdir(exist_ok=True)
        contents = _read_contents(directory)
        if contents is None or contents.commit != commit:
            contents = await _bring_to(reader, commit, directory, contents)
        text, sketch = directory / contents.text_file, int.from_bytes(contents.sketch)
        return Corpus(contents.files, _mapped(text), _mapped(_words_beside(text)), sketch)


def words_in(text: bytes) -> set[bytes]:
    """Whatever a literal matches, each word of the literal is part of a word there."""
    words = set(text.translate(_PARTING).split())
    if text.isascii():
        return words
    others = {word for word in words if not word.isascii()}
    folded = fold(b" ".join(others).decode(errors="replace")).encode()
    return (words - others).union(folded.translate(_PARTING).split())


def _words_beside(text: Path) -> Path:
    return text.with_suffix(".words")


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _read_contents(directory: Path) -> _Contents | None:
    """None also for what a power cut left unfinished."""
    try:
        contents = _decode((directory / "contents").read_bytes())
        text = directory / contents.text_file
        size, words_size = text.stat().st_size, _words_beside(text).stat().st_size
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    fits = all(one.text.end <= size and one.words.end <= words_size for one in contents.files[-1:])
    return contents if size and words_size and fits else None


async def _bring_to(
    reader: Reader, commit: str, directory: Path, old: _Contents | None
) -> _Contents:
    listing = await reader.git("ls-tree", "-rz", commit)
    entries = (record.partition(b"\t") for record in listing.split(b"\0")[:-1])
    blobs = {
        path_text(path): facts[-40:].decode() for facts, _, path in entries if b"blob" in facts
    }
    wanted = set(blobs.values())
    kept = [file for file in old.files if file.blob in wanted] if old else []
    spans = {file.blob: (file.text, file.words, file.is_ascii) for file in kept}

    in_use = sum(text.end - text.start for text, _, _ in spans.values())
    if old is None or 2 * in_use < (directory / old.text_file).stat().st_size:
        # Scans under way keep the file that they have mapped.
        for stale in directory.iterdir():
            stale.unlink()
        text_file, spans, sketch = secrets.token_hex(8), {}, 0
    else:
        text_file, sketch = old.text_file, int.from_bytes(old.sketch)
    added, words = await _append(reader, wanted - spans.keys(), directory / text_file)
    spans |= added
    words |= words_in(" ".join(blobs).encode(errors="replace"))
    sketch |= await asyncio.to_thread(sketch_of, words)

    files = sorted(File(*spans[blob], path, blob) for path, blob in blobs.items())
    contents = _Contents(commit, text_file, files, sketch.to_bytes(SKETCH_BYTES))
    draft = directory / "draft"
    draft.write_bytes(msgspec.msgpack.encode(contents))
    draft.replace(directory / "contents")
    return contents


async def _append(reader: Reader, blobs: Collection[str], path: Path) -> _Added:
    sizes = await reader.git("cat-file", "--batch-check", stdin="\n".join(blobs).encode())
    listed = (line.split() for line in sizes.splitlines())
    small = b"\n".join(blob for blob, _, size in listed if int(size) <= MAX_FILE_BYTES)
    with tempfile.TemporaryFile(dir=path.parent) as batch:
        repository = await reader.directory()
        await reader.stores.git.run(repository, "cat-file", "--batch", stdin=small, stdout=batch)
        spans, words = await asyncio.to_thread(_copy_text, batch, path)
    return dict.fromkeys(blobs, _NO_TEXT) | spans, words


def _copy_text(batch: IO[bytes], path: Path) -> _Added:
    spans, all_words = {}, set()
    batch.seek(0)
    with path.open("ab") as text, _words_beside(path).open("ab") as words:
        for file in (text, words):
            _add_line(file, b"")
        while header := batch.readline():
            blob, _, size = header.split()
            content = batch.read(int(size) + 1)[:-1]
            if content and not is_binary(content):
                all_words |= (own := words_in(content))
                spans[blob.decode()] = (
                    _add_line(text, content.replace(b"\r\n", b"\n").removesuffix(b"\n")),
                    _add_line(words, b" ".join(own)),
                    content.isascii(),
                )
        # Its contents are about to say that all this is there.
        for file in (text, words):
            file.flush()
            os.fsync(file.fileno())
    return spans, all_words


def _add_line(file: IO[bytes], content: bytes) -> Stretch:
    start = file.tell()
    return Stretch(start, start + file.write(content + b"\n"))
