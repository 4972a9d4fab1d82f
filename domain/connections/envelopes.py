"""Standing approvals. Whatever is not plainly inside one is left to a person."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Annotated, Any
from urllib.parse import unquote

from msgspec import Meta, Struct

from domain.connections.payloads import Payload
from domain.events import Event, Record, StreamKind

ACTION_PATTERN = r"^(?:(?:POST|PUT|PATCH|DELETE) /|SEND )\S*$"
Count = Annotated[int, Meta(ge=1, le=1_000_000)]

# What some receiver would take for the end of a part of a path, or would decode once more.
_UNCLEAR_IN_A_PART = re.compile(r"[/\\?#;%]")
_NO_LETTER = re.compile(r"[\W_]+")


class Envelope(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    connection: str
    # As `POST /v1/charges/*/refund`, where `*` stays within one part of the path. For mail, as
    # `SEND *@example.com`, which every recipient must fit.
    action: Annotated[str, Meta(pattern=ACTION_PATTERN)]
    per_task: Count
    per_day: Count
    # Where the amount is in the body, as `order.total`, and the most that it may be.
    amount: str | None = None
    max_amount: Annotated[float, Meta(ge=0)] | None = None

    def __post_init__(self) -> None:
        if (self.amount is None) != (self.max_amount is None):
            raise ValueError("amount and max_amount go together")
        if self.amount is not None and not all(self.amount.split(".")):
            raise ValueError("amount must name a field of the body, as cents or refund.total")
        if self.amount and self.action.startswith("SEND"):
            raise ValueError("a mail has no amount")
        if "?" in self.action and not self.action.startswith("SEND"):
            raise ValueError("action must have no query")

    def is_for(self, connection: str, payload: Payload) -> bool:
        method, _, pattern = self.action.partition(" ")
        if connection.lower() != self.connection.lower() or method != (payload.method or "SEND"):
            return False
        if not payload.method:
            return all(fnmatchcase(to.lower(), pattern.lower()) for to in payload.recipients)
        wanted, given = pattern.split("/"), payload.path.split("/")
        return len(wanted) == len(given) and all(map(_part_fits, given, wanted))

    def objection(self, payload: Payload, in_task: int, today: int) -> str | None:
        """Why an action that it is for needs a person all the same."""
        if _names_a_method(payload):
            return "has a _method, which could make another action of it"
        if self.amount is not None and self.max_amount is not None:
            amount = _amount_at(self.amount, payload)
            if amount is None:
                return f"has no single number at {self.amount}"
            if not 0 <= amount <= Decimal(str(self.max_amount)):
                return f"is for {amount}, and the most is {self.max_amount:.15g}"
        if in_task >= self.per_task:
            return f"would be past its {self.per_task} for one task"
        return f"would be past its {self.per_day} for one day" if today >= self.per_day else None


def _part_fits(given: str, wanted: str) -> bool:
    part = unquote(given)
    # An empty part would make `DELETE /orders/*` a request about all orders.
    if not part.strip():
        return given == wanted
    # A query could carry a second amount, and an encoded slash another path.
    is_plain = part.isprintable() and not _UNCLEAR_IN_A_PART.search(part)
    return is_plain and fnmatchcase(part, unquote(wanted))


def _content(payload: Payload) -> Any:
    return payload.content(number=_exactly) if payload.method and payload.body else None


def _exactly(number: str) -> Decimal | None:
    """None for one with an exponent, which receivers that read only digits take for another."""
    return None if "e" in number.lower() else Decimal(number)


def _names_a_method(payload: Payload) -> bool:
    content = _content(payload)
    keys = content if isinstance(content, dict) else ()
    # PHP reads a dot in a field's name as an underscore.
    return any(re.fullmatch(r"\W*[_.]method\W*", key, re.IGNORECASE) for key in keys)


def _amount_at(path: str, payload: Payload) -> int | Decimal | None:
    value = _content(payload)
    for key in path.split("."):
        if not isinstance(value, dict) or [k for k in value if _may_mean(k, key)] != [key]:
            return None
        value = value[key]
    return value if isinstance(value, int | Decimal) and not isinstance(value, bool) else None


def _may_mean(given: str, key: str) -> bool:
    """Receivers may ignore case and punctuation, and a form spells nested keys with brackets."""
    first_name = re.split(r"[\[\]\0]", given.strip().lstrip("[]"))[0]
    letters = _NO_LETTER.sub("", first_name).casefold()
    return letters in ("", _NO_LETTER.sub("", key).casefold())


class Policy(Struct, frozen=True):
    """What one run may do outside. A run that has none has no envelopes either."""

    project: str
    # Its only connections, by name.
    connections: tuple[str, ...]
    envelopes: tuple[Envelope, ...]
    # An id. All the runs that have it share each envelope's count for the day.
    pool: str


class PolicySet(Event, frozen=True, tag="connection.policy.set"):
    policy: Policy


class Counted(Event, frozen=True, tag="connection.call.counted"):
    # An envelope's name, or nothing for a read.
    envelope: str


class Usage(Struct, frozen=True):
    policy: Policy | None = None
    counts: Mapping[str, int] = {}


def _use(usage: Usage, event: PolicySet | Counted, _: Record) -> Usage:
    if isinstance(event, PolicySet):
        return Usage(event.policy, usage.counts)
    return Usage(
        usage.policy, {**usage.counts, event.envelope: usage.counts.get(event.envelope, 0) + 1}
    )


# One stream for each run.
USAGE = StreamKind("outside-usage", PolicySet | Counted, Usage(), _use)


class DayCounted(Event, frozen=True, tag="connection.envelope.used"):
    # In UTC.
    day: date
    count: int


# One stream for each envelope of each pool.
DAILY = StreamKind[DayCounted | None](
    "envelope", DayCounted, None, lambda _, e, __: e, last_wins=True
)
