"""What an erasure did, in a form that anyone can check without the installation."""

from collections.abc import Mapping
from datetime import datetime
from hashlib import sha256

import msgspec

from domain.signatures import Signature, signed_bytes

PURPOSE = "erasure certificate"

_ALWAYS_OUTSIDE = (
    "Git commits and tags, with their authors, messages and files, and what CI made from them",
    "The inputs of a CI run that was started by hand, and whatever a job printed or uploaded",
    "The log's record of who did what and when, of what a text linked to or mentioned, and of "
    "reactions",
    "Names: of the person as the log recorded them, and of projects, repositories, branches, "
    "rooms, labels, milestones, checks, agents and connections, and other servers' addresses",
    "What others wrote, also where it quotes the erased text",
    "Records of what an agent read or asked to write, which go with its own person's agent-data",
    "Copies that left Myelin: e-mail, exports, mirrors, browsers, files of skills, and what was "
    "sent to a webhook, a connection, a model's provider or an agent's client",
    "Copies of a keyring that Myelin did not make",
    "Free space on disks and in memory, which is not overwritten",
)


class Erased(msgspec.Struct, frozen=True):
    scope: str
    keys_destroyed: list[str]
    # How many events held text under those keys, by their name.
    events: Mapping[str, int]


class Statement(msgspec.Struct, frozen=True):
    request: str
    organisation: str
    # By id, which is all that is left of an erased account.
    person: str
    requested_at: datetime
    completed_at: datetime
    # Of the event that began it. It covers every text before that.
    position: int
    erased: list[Erased]
    # Their keys can still open the text, until the next backup to the same place.
    unreached_backups: list[str]
    outside: list[str]


class Certificate(msgspec.Struct, frozen=True):
    id: str
    statement: Statement
    signature: Signature

    @property
    def is_genuine(self) -> bool:
        is_signed = self.signature.covers(PURPOSE, self.statement)
        return is_signed and self.id == address_of(self.statement)


def address_of(statement: Statement) -> str:
    return f"sha256:{sha256(signed_bytes(PURPOSE, statement)).hexdigest()}"


def outside_of(untouched_scopes: list[str]) -> list[str]:
    others = f"The person's text in other scopes: {', '.join(untouched_scopes)}"
    later = "Whatever the person writes after the request"
    return [others, later, *_ALWAYS_OUTSIDE] if untouched_scopes else list(_ALWAYS_OUTSIDE)
