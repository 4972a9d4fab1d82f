"""Standing approvals. Whatever is not plainly inside one is left to a person."""

from collections.abc import Mapping
from datetime import date
from fnmatch import fnmatchcase
from typing import Annotated, Any
from urllib.parse import unquote

from msgspec import Meta, Struct

from domain.connections.payloads import Payload
from domain.events import Event, Record, StreamKind

Count = Annotated[int, Meta(ge=1, le=1_000_000)]


class Envelope(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    connection: str
    # As `POST /v1/charges/*/refund`, where `*` stays within one part of the path. For mail, as
    # `SEND *@example.com`, which every recipient must fit.
    action: Annotated[str, Meta(pattern=r"^(?:(?:POST|PUT|PATCH|DELETE) /|SEND )\S*$")]
    per_task: Count
    per_day: Count
    # Where the amount is in the body, as `order.total`, and the most that it may be.
    amount: str | None = None
    max_amount: Annotated[float, Meta(ge=0)] | None = None

    def __post_init__(self) -> None:
        if (self.amount is None) != (self.max_amount is None):
            raise ValueError("amount and max_amount go together")

    def is_for(self, connection: str, payload: Payload) -> bool:
        method, _, pattern = self.action.partition(" ")
        if connection.lower() != self.connection.lower() or method != (payload.method or "SEND"):
            return False
        if not payload.method:
            return all(fnmatchcase(to.lower(), pattern.lower()) for to in payload.recipients)
        # A query could carry a second amount, and an encoded slash another path.
        wanted, given = pattern.split("/"), unquote(unquote(payload.path)).split("/")
        is_plain = not {"?", ";", "\\"} & set("".join(given))
        return is_plain and len(wanted) == len(given) and all(map(fnmatchcase, given, wanted))

    def objection(self, payload: Payload, in_task: int, today: int) -> str | None:
        """Why an action that it is for needs a person all the same."""
        if self.amount and self.max_amount is not None:
            amount = _amount_at(self.amount, payload)
            if amount is None:
                return f"has no single number at {self.amount}"
            if not 0 <= amount <= self.max_amount:
                return f"is for {amount}, and the most is {self.max_amount:g}"
        if in_task >= self.per_task:
            return f"would be past its {self.per_task} for one task"
        return f"would be past its {self.per_day} for one day" if today >= self.per_day else None


def _amount_at(path: str, payload: Payload) -> float | None:
    value: Any = payload.content() if payload.method and payload.body else None
    for key in path.split("."):
        # Some receivers ignore letter case, and a form spells nested keys with brackets.
        if not isinstance(value, dict) or [k for k in value if _bare(k) == key.lower()] != [key]:
            return None
        value = value[key]
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _bare(key: str) -> str:
    return key.partition("[")[0].strip().casefold()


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
