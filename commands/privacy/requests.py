"""What people ask for and see: their holdings, their requests and the certificates."""

from commands.handlers import answers, decides
from commands.privacy.erasing import erase_scope
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.agents.model import AGENT_DATA
from domain.errors import Conflict, Invalid, NotFound
from domain.operations import Page
from domain.people.model import Person, keep_an_owner
from domain.privacy import operations
from domain.privacy.certificates import PURPOSE, Certificate, address_of
from domain.privacy.erasures import ERASURE, REQUEST_REF, REQUESTS, Erasure, Order
from domain.privacy.holders import HOLDERS, scopes_erased_by
from domain.privacy.operations import (
    AgentData,
    EraseAgentData,
    Holding,
    ListRequests,
    NameRequest,
    PrivacyRequest,
    RequestErasure,
)
from domain.refs import Organisation
from domain.roles import Rank
from domain.sealed import KEYS
from domain.tokens.model import ACCOUNT_SCOPE
from projections.privacy import count_sealed
from store.signing import sign


def _show(session: Session, erasure: Erasure) -> PrivacyRequest:
    order, statement, name_of = erasure.order, erasure.statement, session.access.directory.name_of
    return PrivacyRequest(
        id=order.id,
        ref=session.ref(REQUEST_REF, order.id),
        web_url=session.web_url(f"/privacy/{order.id}"),
        scope=order.scope or f"part of {', '.join(erasure.keys)}",
        user=name_of(order.person),
        status="completed" if statement else "pending",
        requested_by=name_of(erasure.requested_by),
        requested_at=erasure.requested_at,
        completed_at=statement.completed_at if statement else None,
        certificate=address_of(statement) if statement else None,
    )


async def _show_as_it_stands(session: Session, identity: str) -> PrivacyRequest:
    erasure = await session.snapshot.load(ERASURE, identity)
    assert erasure is not None
    return _show(session, erasure)


def _person_named(access: Access, name: str | None) -> Person:
    person = access.find_person(name) if name else access.person
    if person.id != access.person.id:
        access.require_rank(Rank.OWNER, access.organisation, "do this for someone else")
    return person


@decides(operations.REQUEST_ERASURE, present=_show_as_it_stands)
async def request_erasure(tx: Transaction, _: object, request: RequestErasure) -> str:
    person, scopes = _person_named(tx.access, request.user), scopes_erased_by(request.scope)
    if person.id != tx.access.person.id and person.active:
        raise Conflict(f"{person.name} is active, so only they can erase what they wrote")
    if ACCOUNT_SCOPE in scopes:
        keep_an_owner(tx.access.directory.people, person)
    if not request.confirm:
        raise Invalid(f"This erases {', '.join(scopes)} for good. To go ahead, add --confirm")
    order = Order(tx.new_id(), person.id, ACCOUNT_SCOPE if ACCOUNT_SCOPE in scopes else scopes[0])
    await erase_scope(tx, order)
    return order.id


@decides(operations.ERASE_AGENT_DATA, present=_show_as_it_stands)
async def erase_agent_data(tx: Transaction, org: Organisation, request: EraseAgentData) -> str:
    return await request_erasure(tx, org, RequestErasure(AGENT_DATA, request.confirm))


async def _find(session: Session, locator: str) -> Erasure:
    access = session.access
    identity = access.organisation.unref(REQUEST_REF, locator).lower()
    erasure = await session.snapshot.load(ERASURE, identity)
    # Someone whose account is erased has nothing left to show but the request's random id.
    if erasure is None or not (
        erasure.order.scope == ACCOUNT_SCOPE
        or erasure.order.person == access.person.id
        or access.rank(None) >= Rank.OWNER
    ):
        raise NotFound(f"Request {locator} was not found")
    return erasure


@answers(operations.SHOW_REQUEST)
async def show_request(session: Session, _: object, request: NameRequest) -> PrivacyRequest:
    return _show(session, await _find(session, request.id))


@answers(operations.SHOW_CERTIFICATE)
async def show_certificate(session: Session, _: object, request: NameRequest) -> Certificate:
    statement = (await _find(session, request.id)).statement
    if statement is None:
        raise Conflict("The erasure is still under way; ask again in a moment")
    signature = sign(session.stores.keyring, PURPOSE, statement)
    return Certificate(address_of(statement), statement, signature)


@answers(operations.LIST_REQUESTS)
async def list_requests(session: Session, _: object, request: ListRequests) -> Page[PrivacyRequest]:
    listed = await session.snapshot.load(REQUESTS, _person_named(session.access, request.user).id)
    return Page([await _show_as_it_stands(session, identity) for identity in reversed(listed)])


async def _count_events(session: Session, *scopes: str) -> dict[str, int]:
    held = await session.snapshot.load(KEYS, session.access.person.id)
    keys = {scope: held.get(scope, ()) for scope in scopes}
    counts = await session.snapshot.read(count_sealed, session.org, keys)
    return {scope: by_name.total() for scope, by_name in counts.items()}


@answers(operations.LIST_HOLDINGS)
async def list_holdings(session: Session, _: object, __: object) -> Page[Holding]:
    counts = await _count_events(session, *HOLDERS)
    return Page([Holding(h.scope, h.title, h.holds, counts[h.scope]) for h in HOLDERS.values()])


@answers(operations.SHOW_AGENT_DATA)
async def show_agent_data(session: Session, _: object, __: object) -> AgentData:
    person, agents = session.access.person, session.access.directory.agents
    working = [each for each in agents if each.person == person.id and each.status != "retired"]
    events = (await _count_events(session, AGENT_DATA))[AGENT_DATA]
    return AgentData(events, len(working), person.bars_agents)
