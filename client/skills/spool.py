"""Sessions that have ended, held on this machine until an Edge has taken what they showed.

An entry first names a transcript, and then holds its scrubbed findings in place of that.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from client.api import Client
from client.files import write_privately
from domain.people.operations import WHO_AM_I, WhoAmI
from domain.skills.operations import STAGE, Stage
from domain.skills.staging import find_worth_reviewing
from domain.skills.transcripts import read_turns


class Entry(msgspec.Struct):
    # Who was signed in where, if anyone, so that it never goes to another account.
    destination: str | None
    session: str
    transcript: str | None
    stage: Stage | None = None


def _directory() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "myelin", "sessions")


def hold(entry: Entry) -> None:
    write_privately(_directory() / f"{os.urandom(8).hex()}.json", msgspec.json.encode(entry))


def _entries() -> dict[Path, Entry]:
    """Another process may be working through them too. The server takes nothing twice."""
    entries = {}
    for path in _directory().glob("[0-9a-f]*.json"):
        try:
            entries[path] = msgspec.json.decode(path.read_bytes(), type=Entry)
        except FileNotFoundError:
            continue
        except (OSError, ValueError):
            _set_aside(path)
    return entries


def _set_aside(path: Path) -> None:
    """One that can never be delivered must not hold back the rest."""
    with suppress(OSError):
        path.rename(path.with_suffix(".damaged"))


def digest() -> None:
    """Needs no server, so nothing depends on the transcript still being there when one is up."""
    for path, entry in _entries().items():
        if entry.transcript is None:
            continue
        try:
            with open(entry.transcript, "rb") as lines:
                findings = find_worth_reviewing(read_turns(lines))
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            findings = []
        except OSError:
            # It may be readable next time.
            continue
        except ValueError:
            _set_aside(path)
            continue
        if findings:
            stage = Stage(entry.session, findings)
            write_privately(
                path, msgspec.json.encode(Entry(entry.destination, stage.source, None, stage))
            )
        else:
            path.unlink(missing_ok=True)


def _account_file(destination: str) -> Path:
    """Says whose a token was, so that what waited when it expired goes with their next one."""
    return _directory() / f"{sha256(destination.encode()).hexdigest()[:16]}.account"


def _account_of(destination: str) -> str | None:
    with suppress(OSError, ValueError):
        return _account_file(destination).read_text()
    return None


def deliver(client: Client, destination: str) -> int:
    """Gives how many findings were new to the server."""
    digest()
    account = f"{client.edge} {client.call(WHO_AM_I, WhoAmI()).id}"
    if _account_of(destination) != account:
        write_privately(_account_file(destination), account.encode())
    count = 0
    for path, entry in _entries().items():
        if entry.stage and (not entry.destination or _account_of(entry.destination) == account):
            count += client.call(STAGE, entry.stage).count
            path.unlink(missing_ok=True)
    return count
