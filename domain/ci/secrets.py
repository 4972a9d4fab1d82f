"""Secrets, in a stream for each repository and each project, and what a job's token may do."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed
from domain.workflows.model import Level

# CI's own key seals them, so that erasing the person who set one breaks no workflow.
CI_SCOPE = "ci"
MAX_SECRETS = 100


class SecretSet(Event, frozen=True, tag="ci.secret.set"):
    name: str
    value: Sealed


class SecretRemoved(Event, frozen=True, tag="ci.secret.removed"):
    name: str


class SecretState(Struct, frozen=True):
    value: Sealed
    stream_id: str
    actor: str
    at: datetime


Secrets = Mapping[str, SecretState]


def evolve(secrets: Secrets, event: SecretSet | SecretRemoved, record: Record) -> Secrets:
    if isinstance(event, SecretRemoved):
        return {name: secret for name, secret in secrets.items() if name != event.name}
    owner = record.stream_id
    return {**secrets, event.name: SecretState(event.value, owner, record.actor, record.at)}


SECRETS = StreamKind[Secrets]("ci-secrets", SecretSet | SecretRemoved, {}, evolve)

# For each of GitHub's scopes, the capabilities that reading and that writing give.
_CAPABILITIES = {
    "actions": (("ci.read",), ("ci.run",)),
    "checks": (("status.read",), ("status.set",)),
    "contents": (("repo.read",), ("repo.push",)),
    "issues": (("issue.read",), ("issue.create", "issue.update", "issue.comment")),
    "pull-requests": (("pull.read",), ("pull.review", "pull.write")),
    "statuses": (("status.read",), ("status.set",)),
}


def grants_for(permissions: Mapping[str, Level] | None, is_trusted: bool) -> tuple[str, ...]:
    """An unapproved change reads its repository's code at most, whatever its workflow asks."""
    granted = {"user.identify"}
    for scope, level in ({"contents": "read"} if permissions is None else permissions).items():
        reading, writing = _CAPABILITIES.get(scope, ((), ()))
        if level != "none" and (is_trusted or scope == "contents"):
            granted.update(reading, writing if level == "write" and is_trusted else ())
    return tuple(sorted(granted))
