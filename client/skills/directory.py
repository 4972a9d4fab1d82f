"""Keeps SKILL.md files level with the server, and never touches one that is not as it left it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from client.api import Client
from client.files import write_privately
from domain.skills.files import SkillFile, told_apart
from domain.skills.operations import LIST_FILES, Everything, Recorded, Skill

SKILL_FILE = "SKILL.md"
_MARK_FILE = ".myelin.json"


class _Mark(msgspec.Struct):
    owner: str
    skill: str
    # A copy that the person makes under another name is theirs, though it holds this mark.
    directory: str
    # Of what Myelin wrote, and while it replaces that, of both versions.
    digests: list[str]


class Synced(msgspec.Struct):
    written: list[str] = []
    removed: list[str] = []
    # The person has edited these, so they were left though the server's differ.
    kept: list[str] = []
    # Why each could not be written or removed.
    failed: list[str] = []


def skills_directory() -> Path:
    return Path(os.environ.get("MYELIN_SKILLS_DIR") or "~/.claude/skills").expanduser()


def changes_a_file(output: object) -> bool:
    is_recorded = isinstance(output, Recorded) and output.skill is not None
    return is_recorded or isinstance(output, Skill)


def sync(client: Client) -> Synced:
    root, done = skills_directory(), Synced()
    with _locked(root):
        wanted = client.call(LIST_FILES, Everything())
        marks = {path.parent: _read_mark(path.parent) for path in root.glob(f"*/{_MARK_FILE}")}
        homes = {
            mark.skill: home for home, mark in marks.items() if mark and mark.owner == wanted.owner
        }
        for skill in homes.keys() - {file.id for file in wanted.items}:
            with _noting_failure(homes[skill], done):
                _remove(homes[skill], done)
        for file in wanted.items:
            home = homes.get(file.id) or _new_home(root, file)
            with _noting_failure(home, done):
                _write(home, wanted.owner, file, done)
    return done


@contextmanager
def _noting_failure(home: Path, done: Synced) -> Iterator[None]:
    """One directory that cannot be written must not hold back the rest."""
    try:
        yield
    except OSError as error:
        done.failed.append(f"{home / SKILL_FILE}: {error.strerror}")


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    root.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(root, os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _new_home(root: Path, file: SkillFile) -> Path:
    names = (file.name, told_apart(file.name, file.id), told_apart(file.name, os.urandom(3).hex()))
    return next(root / name for name in names if not os.path.lexists(root / name))


def _read_mark(home: Path) -> _Mark | None:
    with suppress(OSError, msgspec.DecodeError):
        mark = msgspec.json.decode((home / _MARK_FILE).read_bytes(), type=_Mark)
        return mark if mark.directory == home.name else None
    return None


def _digest_at(home: Path) -> str | None:
    path = home / SKILL_FILE
    if path.is_symlink():
        return "a link"
    return sha256(path.read_bytes()).hexdigest() if path.exists() else None


def _is_untouched(home: Path) -> bool:
    mark, present = _read_mark(home), _digest_at(home)
    return present is None or (mark is not None and present in mark.digests)


def _write(home: Path, owner: str, file: SkillFile, done: Synced) -> None:
    content = file.text(home.name).encode()
    digest, present, mark = sha256(content).hexdigest(), _digest_at(home), _read_mark(home)

    def vouch_for(*digests: str) -> None:
        written = _Mark(owner, file.id, home.name, list(digests))
        write_privately(home / _MARK_FILE, msgspec.json.encode(written))

    if present == digest:
        if not mark or mark.digests != [digest]:
            vouch_for(digest)
        return
    if not _is_untouched(home):
        if mark and digest not in mark.digests:
            done.kept.append(str(home / SKILL_FILE))
        return
    vouch_for(*filter(None, (present, digest)))
    write_privately(home / SKILL_FILE, content)
    if present:
        # Taking the last correction out by hand gives the old version, and is an edit too.
        vouch_for(digest)
    done.written.append(str(home / SKILL_FILE))


def _remove(home: Path, done: Synced) -> None:
    if not _is_untouched(home):
        done.kept.append(str(home / SKILL_FILE))
        return
    (home / SKILL_FILE).unlink(missing_ok=True)
    (home / _MARK_FILE).unlink()
    # The person may keep files of their own in it.
    with suppress(OSError):
        home.rmdir()
    done.removed.append(str(home / SKILL_FILE))
