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
    # Of what Myelin wrote, and while it replaces that, of both versions.
    digests: list[str]


class Synced(msgspec.Struct):
    written: list[str] = []
    removed: list[str] = []
    # The person has edited these, so they were left though the server's differ.
    kept: list[str] = []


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
            _remove(homes[skill], done)
        for file in wanted.items:
            _write(homes.get(file.id) or _new_home(root, file), wanted.owner, file, done)
    return done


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
        return msgspec.json.decode((home / _MARK_FILE).read_bytes(), type=_Mark)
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
    if present == digest:
        return
    if not _is_untouched(home):
        if mark and mark.digests[-1] != digest:
            done.kept.append(str(home / SKILL_FILE))
        return
    digests = [present, digest] if present else [digest]
    write_privately(home / _MARK_FILE, msgspec.json.encode(_Mark(owner, file.id, digests)))
    write_privately(home / SKILL_FILE, content)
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
