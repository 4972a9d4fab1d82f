from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from domain.access import the_organisation
from domain.inputs import Input, Limit, Locator, NumberCursor, about, line
from domain.operations import Command, Page, Query, Route
from domain.people.operations import MANAGE_USERS
from domain.tokens.model import ACCOUNT_SCOPE, MANAGE_CREDENTIALS, SIGN_IN, TokenKind
from domain.tokens.scopes import DEFAULT_SCOPES

Whose = Annotated[Locator, about("Someone else's, if you are an owner")]


class NewToken(msgspec.Struct):
    id: str
    token: str
    expires_at: datetime | None


class TokenView(msgspec.Struct):
    id: str
    ref: str
    name: str
    kind: TokenKind
    user: str
    # None where it is not narrowed.
    scopes: tuple[str, ...] | None
    created_at: datetime
    expires_at: datetime | None
    # Whether this request was made with it.
    current: bool


class CreateToken(Input, frozen=True):
    name: Annotated[str, line(100), about("What it is for")]
    scope: Annotated[
        list[Annotated[str, Meta(max_length=400)]] | None,
        about("read, write, or one area's, such as repo:read; may be repeated (default: write)"),
    ] = None
    expires: Annotated[
        str, Meta(max_length=40), about("A span such as 12h or 30d, a date, or never")
    ] = "90d"

    def __post_init__(self) -> None:
        self.tidy("name", self.name.strip())
        if self.scope is None:
            self.tidy("scope", list(DEFAULT_SCOPES))


class ListCredentials(Input, frozen=True):
    user: Whose | None = None
    limit: Limit = 100
    cursor: NumberCursor | None = None


class NameCredential(Input, frozen=True):
    id: Annotated[Locator, about("Its id, as the list shows it")]


class IssueToken(Input, frozen=True):
    user: Locator
    kind: Literal["api", "link"]


class ThisToken(Input, frozen=True):
    pass


CREATE_TOKEN = Command(
    name="tokens.create",
    help="Make a token for a program or for git. It is shown only once",
    input=CreateToken,
    output=NewToken,
    capability=MANAGE_CREDENTIALS,
    resource=the_organisation,
    routes=(Route("POST", "/tokens", 201),),
    cli="token create",
    positionals=("name",),
    seals=ACCOUNT_SCOPE,
)

LIST_TOKENS = Query(
    name="tokens.list",
    help="List your tokens, browser sessions and unused links, newest first",
    input=ListCredentials,
    output=Page[TokenView],
    capability=MANAGE_CREDENTIALS,
    resource=the_organisation,
    routes=(Route("GET", "/tokens"),),
    cli="token list",
)

REVOKE_TOKEN = Command(
    name="tokens.revoke",
    help="End a token, a browser session or a link, at once",
    input=NameCredential,
    output=TokenView,
    capability=MANAGE_CREDENTIALS,
    resource=the_organisation,
    routes=(Route("DELETE", "/tokens/{id}"),),
    cli="token revoke",
    positionals=("id",),
)

ISSUE_TOKEN = Command(
    name="tokens.issue",
    help="Make a token or a sign-in link for any person",
    input=IssueToken,
    output=NewToken,
    capability=MANAGE_USERS,
    resource=the_organisation,
)

START_SESSION = Command(
    name="sessions.start",
    help="Exchange a token or a sign-in link for a browser session",
    input=ThisToken,
    output=NewToken,
    capability=SIGN_IN,
    resource=the_organisation,
)

END_SESSION = Command(
    name="sessions.end",
    help="Sign this browser out",
    input=ThisToken,
    output=type(None),
    capability=SIGN_IN,
    resource=the_organisation,
)
