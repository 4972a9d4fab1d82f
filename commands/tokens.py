import dataclasses
from datetime import datetime
from functools import cache

from commands.credentials import list_honoured, name_of, revoke, revoke_named
from commands.handlers import answers, as_it_is, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.access import ANONYMOUS, OPERATOR
from domain.catalogue import OPERATIONS
from domain.errors import Forbidden
from domain.operations import Page
from domain.people.model import Person, require_active
from domain.refs import Organisation
from domain.roles import Rank
from domain.tokens.model import (
    ACCOUNT_SCOPE,
    LIFETIMES,
    TOKEN,
    Token,
    TokenIssued,
    TokenKind,
    expiry,
    spell_token,
    token_id,
)
from domain.tokens.operations import (
    CREATE_TOKEN,
    END_SESSION,
    ISSUE_TOKEN,
    LIST_TOKENS,
    REVOKE_TOKEN,
    START_SESSION,
    CreateToken,
    IssueToken,
    ListCredentials,
    NameCredential,
    NewToken,
    ThisToken,
    TokenView,
)
from domain.tokens.scopes import choose_scopes, scopes_over

_UNNAMED = {
    "api": "Token",
    "session": "Browser session",
    "link": "Sign-in link",
    "invitation": "Invitation",
    "reset": "Password reset link",
}


async def issue_token(
    tx: Transaction,
    person: Person,
    kind: TokenKind = "api",
    *,
    name: str | None = None,
    scopes: tuple[str, ...] | None = None,
    expires_at: datetime | None = None,
    project: str = "",
    grants: tuple[str, ...] = (),
) -> Token:
    """At most once in a command, which returns the token and has `reveal` present it.

    If the caller is anonymous, the handler must have checked their proof of being this person.
    """
    require_active(person)
    caller = tx.access.token
    if caller and caller.kind == "api" and caller.scopes is not None:
        raise Forbidden("A token with scopes cannot make another credential")
    if tx.access.person is ANONYMOUS:
        act_as(tx, person)
    if expires_at is None and kind in LIFETIMES:
        expires_at = tx.now + LIFETIMES[kind]
    identity = token_id(spell_token(tx.access.organisation.id, tx.secret))
    sealed = None
    if name:
        await tx.use_key(ACCOUNT_SCOPE)
        sealed = tx.seal(name, TOKEN, identity)
    issued = TokenIssued(
        identity, person.id, kind, expires_at, sealed, scopes, grants=grants, project=project
    )
    token = tx.start(TOKEN, identity, tx.ref("identity/token", identity), issued)
    assert token is not None
    return token


def act_as(tx: Transaction, person: Person) -> None:
    """A caller has just proved who they are: the next events are theirs, under their keys."""
    tx.access = dataclasses.replace(tx.access, person=person)


async def reveal(session: Session, token: Token) -> NewToken:
    """The token is derived from the command's secret, so a retry gets it though none is stored."""
    return NewToken(token.id, spell_token(session.org, session.command_secret), token.expires_at)


@cache
def known_scopes() -> list[str]:
    capabilities = {operation.capability for operation in OPERATIONS}
    return scopes_over(each for each in capabilities if each.rank > Rank.NOBODY)


async def show(session: Session, token: Token) -> TokenView:
    by_operator = " made by the operator" if token.issuer == OPERATOR.id else ""
    return TokenView(
        id=token.id,
        ref=session.ref("identity/token", token.id),
        name=await name_of(session, token) or _UNNAMED[token.kind] + by_operator,
        kind=token.kind,
        user=session.access.directory.name_of(token.person),
        scopes=token.scopes,
        created_at=token.created_at,
        expires_at=token.expires_at,
        current=token.id == session.credential,
    )


@decides(CREATE_TOKEN, present=reveal)
async def create(tx: Transaction, _: Organisation, request: CreateToken) -> Token:
    return await issue_token(
        tx,
        tx.access.person,
        name=request.name,
        scopes=choose_scopes(request.scope or (), known_scopes()),
        expires_at=expiry(request.expires, tx.now),
    )


@answers(LIST_TOKENS)
async def list_tokens(
    session: Session, _: Organisation, request: ListCredentials
) -> Page[TokenView]:
    tokens, cursor = await list_honoured(session, request, is_key=False)
    return Page([await show(session, token) for token in tokens], cursor)


@decides(REVOKE_TOKEN, present=show)
async def revoke_token(tx: Transaction, _: Organisation, request: NameCredential) -> Token:
    return await revoke_named(tx, request.id, is_key=False)


@decides(ISSUE_TOKEN, present=reveal)
async def issue(tx: Transaction, _: Organisation, request: IssueToken) -> Token:
    return await issue_token(tx, tx.access.find_person(request.user), request.kind)


@decides(START_SESSION, present=reveal)
async def start_session(tx: Transaction, _: Organisation, __: ThisToken) -> Token:
    if tx.access.token and tx.access.token.kind == "link":
        await revoke(tx, tx.access.token)
    return await issue_token(tx, tx.access.person, "session")


@decides(END_SESSION, present=as_it_is)
async def end_session(tx: Transaction, _: Organisation, __: ThisToken) -> None:
    if tx.access.token and tx.access.token.kind == "session":
        await revoke(tx, tx.access.token)
