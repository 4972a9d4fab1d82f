"""What tokens and SSH keys share: finding, listing and revoking them."""

from datetime import UTC, datetime

from commands.session import Session
from commands.transaction import Transaction
from domain.errors import NotFound
from domain.people.operations import MANAGE_USERS
from domain.tokens.model import CI_KINDS, TOKEN, Token, TokenRevoked
from domain.tokens.operations import ListCredentials
from projections.projection import NEWEST
from projections.tokens import locate


async def revoke(tx: Transaction, token: Token) -> None:
    if not token.revoked:
        await tx.append(TOKEN, token.id, tx.ref("identity/token", token.id), TokenRevoked())


async def revoke_named(tx: Transaction, locator: str, is_key: bool) -> Token:
    """One of the caller's own, or anyone's for an owner."""
    access = tx.access
    token = await tx.load(TOKEN, access.organisation.unref("identity/token", locator))
    if (
        token is None
        or token.kind in CI_KINDS
        or (token.kind == "ssh") != is_key
        or not (token.person == access.person.id or access.may(MANAGE_USERS, access.organisation))
    ):
        raise NotFound(f"No {'SSH key' if is_key else 'token'} has that id; the list shows the ids")
    await revoke(tx, token)
    return token


async def name_of(session: Session, token: Token) -> str:
    return await session.snapshot.open(token.name, TOKEN.stream(token.id)) if token.name else ""


async def list_honoured(
    session: Session, request: ListCredentials, is_key: bool
) -> tuple[list[Token], str | None]:
    access, snapshot, now = session.access, session.snapshot, datetime.now(UTC)
    person = access.find_person(request.user) if request.user else access.person
    if person.id != access.person.id:
        access.require(MANAGE_USERS, access.organisation)
    before, wanted = int(request.cursor or NEWEST), request.limit + 1
    found: list[Token] = []
    while len(found) < wanted and before > person.credentials_since:
        located = await snapshot.read(locate, session.org, person.id, is_key, before, wanted)
        for identity, _ in located:
            token = await snapshot.load(TOKEN, identity)
            if token and token.is_honoured(access.directory.people, now):
                found.append(token)
        before = located[-1][1] if len(located) == wanted else 0
    shown = found[: request.limit]
    return shown, str(shown[-1].position) if len(found) > request.limit else None
