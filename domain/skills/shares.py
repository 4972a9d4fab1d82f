"""The skills that a project has accepted, each exactly as its approver saw it."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed


class Offered(Event, frozen=True, tag="skill.share.offered"):
    gate: str
    id: str
    person: str
    # A `SkillFile` as JSON, under its owner's key.
    file: Sealed


class OfferSettled(Event, frozen=True, tag="skill.share.settled"):
    gate: str
    is_accepted: bool


class Unshared(Event, frozen=True, tag="skill.share.withdrawn"):
    id: str


class Shares(Struct, frozen=True):
    # By gate, and by skill.
    offered: Mapping[str, Offered] = {}
    accepted: Mapping[str, Offered] = {}


def _without(offers: Mapping[str, Offered], key: str) -> dict[str, Offered]:
    return {other: offer for other, offer in offers.items() if other != key}


def evolve(shares: Shares, event: Offered | OfferSettled | Unshared, _: Record) -> Shares:
    match event:
        case Offered():
            return replace(shares, offered={**shares.offered, event.gate: event})
        case OfferSettled():
            offer = shares.offered[event.gate]
            accepted = (
                {**shares.accepted, offer.id: offer} if event.is_accepted else shares.accepted
            )
            return Shares(_without(shares.offered, event.gate), accepted)
        case Unshared():
            return replace(shares, accepted=_without(shares.accepted, event.id))


# One stream for each project.
SHARES = StreamKind("skill-shares", Offered | OfferSettled | Unshared, Shares(), evolve)
