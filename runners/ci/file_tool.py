"""Finds, hashes, packs and unpacks a job's files, inside the sandbox, on the standard library.

An archive goes through standard input or output, and the answer to standard error.
"""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tarfile

_WILDCARD = re.compile(r"(/\*\*(?=/|$)|\*+|\?|\[[^]/]+\])")


class Patterns:
    """Those of GitHub's actions: one a line, `!` excludes, and a directory stands for its files."""

    def __init__(self, lines: list[str]) -> None:
        self._rules: list[tuple[re.Pattern[str], bool]] = []
        # The part of each that comes before any wildcard.
        self.roots: list[str] = []
        for line in map(str.strip, lines):
            if line and not line.startswith("#"):
                path = os.path.abspath(os.path.expanduser(line.removeprefix("!").strip()))
                self._rules.append((_compile(path), not line.startswith("!")))
                literal, *wild = _WILDCARD.split(path.replace("/**", "/*"))
                if not line.startswith("!"):
                    self.roots.append(os.path.dirname(literal) if wild else path)

    def paths(self, follow_links: bool, hidden: bool = True) -> list[str]:
        found = (path for root in self.roots for path in _walk(root, follow_links, hidden, ()))
        return [path for path in dict.fromkeys(found) if self._matches(path)]

    def _matches(self, path: str) -> bool:
        verdicts = (includes for rule, includes in reversed(self._rules) if rule.fullmatch(path))
        return next(verdicts, False)


def _compile(path: str) -> re.Pattern[str]:
    def translate(piece: str) -> str:
        if piece.startswith("["):
            return re.sub(r"^\[!", "[^", piece.replace("\\", "\\\\"))
        return {"/**": "(?:/[^/]+)*", "?": "[^/]"}.get(piece, "[^/]*")

    pieces = enumerate(_WILDCARD.split(path))
    pattern = "".join(
        translate(piece) if index % 2 else re.escape(piece) for index, piece in pieces
    )
    return re.compile(f"{pattern}(?:/.*)?", re.DOTALL)


def _walk(path: str, follow_links: bool, hidden: bool, above: tuple[str, ...]) -> Iterator[str]:
    if not os.path.lexists(path):
        return
    yield path
    is_entered = os.path.isdir(path) and (follow_links or not above or not os.path.islink(path))
    if is_entered and (real := os.path.realpath(path)) not in above:
        for name in sorted(os.listdir(path)):
            if hidden or not name.startswith("."):
                yield from _walk(os.path.join(path, name), follow_links, hidden, (*above, real))


def hash_files(lines: list[str]) -> str:
    """As `hashFiles`: of the hashes of the matching files in the workspace, or nothing."""
    digests = []
    for path in Patterns(lines).paths(follow_links=False):
        if path.startswith(f"{os.getcwd()}/") and os.path.isfile(path):
            with open(path, "rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).hexdigest() if digests else ""


def pack_artifact(lines: list[str], hidden: bool, level: int) -> int:
    import zipfile

    patterns = Patterns(lines)
    files = [path for path in patterns.paths(True, hidden) if os.path.isfile(path)]
    if not files:
        return 0
    base = os.path.commonpath(patterns.roots)
    base = os.path.dirname(base) if os.path.isfile(base) else base
    with zipfile.ZipFile(
        sys.stdout.buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=level, strict_timestamps=False
    ) as archive:
        for path in files:
            archive.write(path, os.path.relpath(path, base))
    return len(files)


def unpack_artifact(directory: str) -> str:
    import tempfile
    import zipfile

    directory = os.path.abspath(os.path.expanduser(directory))
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        with zipfile.ZipFile(copy) as archive:
            archive.extractall(directory)
    return directory


def pack_cache(lines: list[str]) -> int:
    import gzip
    import tarfile

    paths = Patterns(lines).paths(follow_links=False)
    with (
        gzip.open(sys.stdout.buffer, "wb", compresslevel=1) as compressed,
        tarfile.open(fileobj=compressed, mode="w|") as archive,
    ):
        for path in paths:
            archive.add(path, recursive=False)
    return len(paths)


def unpack_cache() -> str:
    import tarfile

    with tarfile.open(fileobj=sys.stdin.buffer, mode="r|gz") as archive:
        # It can write only what the job itself can, and a virtual environment needs its links.
        archive.extraction_filter = lambda member, _: member
        # The way is not cleared in that filter, since Python before 3.11.4 never calls it.
        archive.extractall("/", map(_replacing, archive))
    return ""


def _replacing(member: "tarfile.TarInfo") -> "tarfile.TarInfo":
    path = f"/{member.name}"
    if not member.isdir() and (os.path.islink(path) or os.path.isfile(path)):
        os.unlink(path)
    return member


if __name__ == "__main__":
    verbs: list[Callable[..., object]]
    verbs = [hash_files, pack_artifact, unpack_artifact, pack_cache, unpack_cache]
    chosen = next(verb for verb in verbs if verb.__name__ == sys.argv[1])
    print(chosen(*json.loads(sys.argv[2])), file=sys.stderr)
