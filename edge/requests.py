"""What every HTTP adapter needs from a request."""

import base64
import binascii
from typing import Any
from urllib.parse import unquote

from litestar import Request

from commands.core import Core
from commands.session import Session
from domain.errors import Forbidden, Unauthenticated
from edge.limits import Limiter

HttpRequest = Request[Any, Any, Any]

_OF_BROWSERS = ("session", "link", "invitation", "reset")


def core_of(request: HttpRequest) -> Core:
    core: Core = request.app.state["core"]
    return core


def header(request: HttpRequest, name: bytes) -> str | None:
    """By its lower-case name. Cheaper than building Litestar's header mapping."""
    for key, value in request.scope["headers"]:
        if key == name:
            return value.decode("latin-1")
    return None


def path_parameter(request: HttpRequest, name: str) -> str:
    """Routing sees `%2F` and `%25` still escaped, so that one segment can hold a slash."""
    return unquote(str(request.path_params[name]))


def base_url(request: HttpRequest) -> str:
    if public_url := core_of(request).stores.settings.public_url:
        return public_url.rstrip("/")
    return f"{request.scope['scheme']}://{header(request, b'host') or 'localhost'}"


def presented_token(request: HttpRequest) -> str | None:
    """A bearer token, or git's way of sending one: as the password of any user."""
    scheme, _, credentials = (header(request, b"authorization") or "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if scheme.lower() == "basic" and request.scope["path"].startswith("/git/"):
        try:
            user, _, password = base64.b64decode(credentials).decode("latin-1").partition(":")
        except (binascii.Error, ValueError):
            return None
        return password or user
    return None


async def sign_in(
    request: HttpRequest, token: str | None, to_execute: bool = False, admits_runs: bool = False
) -> Session:
    if not token:
        raise Unauthenticated("Sign in first: this request carries no token")
    core = core_of(request)
    enter = core.sign_in_to_execute if to_execute else core.sign_in
    session = await enter(token, base_url(request))
    access = session.access
    # A page's frame, for one, shows what no operation has authorised.
    if access.authority and not admits_runs:
        raise Forbidden("An agent's run can only call its tools")
    is_browser = access.token is not None and access.token.kind in _OF_BROWSERS
    # A busy front end must not use up the allowance of whoever made its key.
    caller = access.actor if access.is_project_key else access.person.id
    _limiter_of(request).admit(f"{session.org} {caller}", is_browser)
    return session


def limit_stranger(request: HttpRequest) -> None:
    """Counts a request that needs no sign-in, by the address that it came from."""
    _limiter_of(request).admit(request.client.host if request.client else "")


def _limiter_of(request: HttpRequest) -> Limiter:
    limiter: Limiter = request.app.state["limiter"]
    return limiter
