"""Credentials. The log holds only a token's SHA-256, which names its stream."""

import re
from datetime import UTC, date, datetime, time, timedelta
from hashlib import sha256
from typing import Literal

import msgspec

from domain.errors import Invalid
from domain.events import Event, Record, StreamKind
from domain.people.model import Person
from domain.register import Register
from domain.roles import Capability, Rank
from domain.sealed import Sealed
from domain.tokens.scopes import scopes_allow

# An `api` token is for programs and a `session` for a browser. A `link` buys one session, and an
# `invitation` or a `reset` one password. An `ssh` key is a credential, but never a bearer token.
# A `runner` and a `job` are CI's, and no person's. A `project` key is for a front end.
TokenKind = Literal[
    "api", "session", "link", "invitation", "reset", "ssh", "runner", "job", "project"
]

LIFETIMES: dict[TokenKind, timedelta] = {
    "session": timedelta(days=30),
    "link": timedelta(hours=1),
    "invitation": timedelta(days=7),
    "reset": timedelta(days=1),
}
SESSION_LIFETIME = LIFETIMES["session"]
WELCOME_KINDS = ("invitation", "reset")
CI_KINDS = ("runner", "job")

# The erasure scope of tokens' and keys' names, password hashes and e-mail addresses.
ACCOUNT_SCOPE = "account"

SIGN_IN = Capability("session.start", Rank.MEMBER)
# For whatever lists, makes or approves one's own credentials. No scope carries it.
MANAGE_CREDENTIALS = Capability("credential.manage", Rank.MEMBER)
CHOOSE_SIGN_IN = Capability("credential.choose", Rank.MEMBER)

_SPELLING = re.compile(r"myl_(?P<organisation>[0-9a-f]{16})[0-9a-f]{40}")
_SPAN = re.compile(r"(?P<count>[1-9][0-9]{0,2}) ?(?P<unit>[shdwy])")
_UNIT_SECONDS = {"s": 1, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}


def spell_token(organisation_id: str, secret: bytes) -> str:
    return f"myl_{organisation_id}{secret[:20].hex()}"


def organisation_of(token: str) -> str | None:
    parts = _SPELLING.fullmatch(token)
    return parts["organisation"] if parts else None


def token_id(token: str) -> str:
    return sha256(token.encode()).hexdigest()[:32]


def ssh_key_id(public_key_blob: bytes) -> str:
    """A token's id is all hex digits, so no bearer string leads to one of these."""
    return f"ssh-{sha256(public_key_blob).hexdigest()[:32]}"


def expiry(wanted: str, now: datetime) -> datetime | None:
    """From `never`, a span such as `30d`, or the last day (UTC) on which it works."""
    wanted = wanted.strip().lower()
    if wanted == "never":
        return None
    if span := _SPAN.fullmatch(wanted):
        return now + timedelta(seconds=int(span["count"]) * _UNIT_SECONDS[span["unit"]])
    try:
        end = datetime.combine(date.fromisoformat(wanted), time(23, 59, 59), UTC)
    except ValueError:
        forms = "a span such as 12h, 30d, 6w or 1y, a date as YYYY-MM-DD, or never"
        raise Invalid(f"expires must be {forms}") from None
    if end <= now or end.year > now.year + 999:
        raise Invalid("expires must be a day that is yet to come, within 999 years")
    return end


class Token(msgspec.Struct, frozen=True):
    id: str
    person: str
    kind: TokenKind
    created_at: datetime
    expires_at: datetime | None
    # Where in the log it was issued, and by whom.
    position: int
    issuer: str
    name: Sealed | None = None
    # With None it does whatever its person may.
    scopes: tuple[str, ...] | None = None
    # Of an SSH key: its algorithm and its SHA-256, as `ssh-keygen -l` shows it.
    algorithm: str = ""
    fingerprint: str = ""
    # Of one of CI's or a project key: the names of all its capabilities, and where it has them.
    grants: tuple[str, ...] = ()
    repo: str = ""
    project: str = ""
    revoked: bool = False

    @property
    def key_name(self) -> str:
        """A project key's, as an actor. No person's name holds a colon."""
        return f"key:{self.id[:16]}"

    def is_honoured(self, people: Register[Person], now: datetime) -> bool:
        if self.revoked or (self.expires_at is not None and self.expires_at <= now):
            return False
        if self.kind in CI_KINDS:
            return True
        person = people[self.person]
        if not person.active or self.position < person.credentials_since:
            return False
        # An owner has seen the link that they made, so it must not outlast their own authority.
        issuer = people.find(self.issuer) if self.kind in WELCOME_KINDS else None
        if issuer and (not issuer.is_active_owner or self.position < issuer.credentials_since):
            return False
        return self.kind in ("api", "ssh", "project") or self.position > person.sessions_since

    def allows(self, capability: Capability) -> bool:
        if self.kind in (*CI_KINDS, "project"):
            return capability.name in self.grants
        if self.kind == "link":
            return capability == SIGN_IN
        if self.kind in WELCOME_KINDS:
            return capability == CHOOSE_SIGN_IN
        return self.scopes is None or scopes_allow(self.scopes, capability)


class TokenIssued(Event, frozen=True, tag="identity.token.issued", omit_defaults=True):
    id: str
    person: str
    kind: TokenKind
    expires_at: datetime | None
    name: Sealed | None = None
    scopes: tuple[str, ...] | None = None
    algorithm: str = ""
    fingerprint: str = ""
    grants: tuple[str, ...] = ()
    repo: str = ""
    project: str = ""


class TokenRevoked(Event, frozen=True, tag="identity.token.revoked"):
    pass


def evolve(token: Token | None, event: TokenIssued | TokenRevoked, record: Record) -> Token:
    if isinstance(event, TokenIssued):
        issued = msgspec.structs.asdict(event)
        return Token(**issued, created_at=record.at, position=record.position, issuer=record.actor)
    assert token is not None
    return msgspec.structs.replace(token, revoked=True)


TOKEN = StreamKind[Token | None](
    "token", TokenIssued | TokenRevoked, None, evolve, guards_access=True
)
