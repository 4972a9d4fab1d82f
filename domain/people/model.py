"""An organisation's people."""

import msgspec
from msgspec.structs import replace

from domain.errors import Conflict
from domain.events import Event, Record, StreamKind
from domain.register import Register
from domain.roles import OrganisationRole

FIRST_OWNER = "admin"
# Nobody may pass for one of the built-in actors.
_BUILT_IN_NAMES = ("operator", "anonymous", "myelin-ci")
_ERASED_PREFIX = "erased-"


class Person(msgspec.Struct, frozen=True):
    id: str
    name: str
    role: OrganisationRole
    active: bool = True
    # Positions in the log. What was issued to them before these no longer counts.
    credentials_since: int = 0
    sessions_since: int = 0
    # Both are for good.
    bars_agents: bool = False
    is_erased: bool = False

    @property
    def handle(self) -> str:
        return self.name

    @property
    def is_active_owner(self) -> bool:
        return self.active and self.role == "owner"


class UserAdded(Event, frozen=True, tag="identity.user.added"):
    id: str
    name: str
    role: OrganisationRole


class RoleChanged(Event, frozen=True, tag="identity.user.role_changed"):
    id: str
    role: OrganisationRole


class UserDeactivated(Event, frozen=True, tag="identity.user.deactivated"):
    id: str


class UserReactivated(Event, frozen=True, tag="identity.user.reactivated"):
    id: str


class SessionsEnded(Event, frozen=True, tag="identity.user.sessions_ended"):
    id: str


class CredentialsEnded(Event, frozen=True, tag="identity.user.credentials_ended"):
    id: str


class AgentsBarred(Event, frozen=True, tag="identity.user.agents_barred"):
    id: str


class UserErased(Event, frozen=True, tag="identity.user.erased"):
    id: str


PeopleEvent = (
    UserAdded
    | RoleChanged
    | UserDeactivated
    | UserReactivated
    | SessionsEnded
    | CredentialsEnded
    | AgentsBarred
    | UserErased
)


def evolve(people: Register[Person], event: PeopleEvent, record: Record) -> Register[Person]:
    match event:
        case UserAdded():
            person = Person(event.id, event.name, event.role)
        case RoleChanged():
            person = replace(people[event.id], role=event.role)
        case UserDeactivated():
            person = replace(people[event.id], active=False, credentials_since=record.position)
        case UserReactivated():
            person = replace(people[event.id], active=True)
        case SessionsEnded():
            person = replace(people[event.id], sessions_since=record.position)
        case CredentialsEnded():
            person = replace(people[event.id], credentials_since=record.position)
        case AgentsBarred():
            person = replace(people[event.id], bars_agents=True)
        case UserErased():
            person = Person(event.id, _ERASED_PREFIX + event.id[:8], "member", active=False)
            person = replace(person, bars_agents=True, is_erased=True)
    return people.put(person)


PEOPLE = StreamKind[Register[Person]]("people", PeopleEvent, Register(), evolve, guards_access=True)


def is_taken(people: Register[Person], name: str) -> bool:
    is_reserved = name.lower() in _BUILT_IN_NAMES or name.lower().startswith(_ERASED_PREFIX)
    return is_reserved or people.find(name) is not None


def add_user(
    people: Register[Person], identity: str, name: str, role: OrganisationRole
) -> UserAdded:
    if is_taken(people, name):
        raise Conflict(f"The name {name} is taken")
    return UserAdded(identity, name, role)


def set_role(people: Register[Person], person: Person, role: OrganisationRole) -> list[PeopleEvent]:
    if person.role == role:
        return []
    keep_an_owner(people, person)
    return [RoleChanged(person.id, role)]


def deactivate(people: Register[Person], person: Person) -> list[PeopleEvent]:
    keep_an_owner(people, person)
    return [UserDeactivated(person.id)] if person.active else []


def reactivate(person: Person) -> list[PeopleEvent]:
    if person.is_erased:
        raise Conflict("That account has been erased; add the person anew")
    return [] if person.active else [UserReactivated(person.id)]


def require_active(person: Person) -> None:
    if not person.active:
        raise Conflict(f"{person.name} is deactivated; reactivate them first")


def keep_an_owner(people: Register[Person], leaving: Person) -> None:
    others = (person for person in people if person.id != leaving.id)
    if leaving.is_active_owner and not any(person.is_active_owner for person in others):
        raise Conflict(f"{leaving.name} is the only owner; make someone else an owner first")
