"""OAuth for MCP clients: a person's consent begins a run, and its refresh token renews it."""

import time
from typing import Annotated

import msgspec
from litestar import Response, get, post

from commands.agents.lifecycle import session_for_run
from commands.agents.runs import mint_token
from domain.agents.authority import RunCredential
from domain.agents.run_operations import ROTATE, Rotate
from domain.errors import Unauthenticated
from edge.api import body_fields, json_response
from edge.mcp.passes import ClientId, Code, RefreshToken, digest, is_safe, read_pass, write_pass
from edge.requests import HttpRequest, base_url, core_of, limit_stranger
from edge.web.csrf import read_form

MCP_PATH = "/mcp"
CONSENT_PATH = "/mcp/authorize"
RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource/mcp"
MAX_BYTES = 1 << 20

_GRANT_TYPES = ["authorization_code", "refresh_token"]


class _Registration(msgspec.Struct):
    redirect_uris: Annotated[
        list[Annotated[str, msgspec.Meta(max_length=400)]], msgspec.Meta(min_length=1, max_length=8)
    ]
    client_name: Annotated[str, msgspec.Meta(max_length=200)] | None = None


def _refused(code: str, description: str) -> Response[bytes]:
    return json_response({"error": code, "error_description": description}, 400)


@get(RESOURCE_METADATA_PATH)
async def resource_metadata(request: HttpRequest) -> Response[bytes]:
    base = base_url(request)
    return json_response({"resource": base + MCP_PATH, "authorization_servers": [base]})


@get("/.well-known/oauth-authorization-server")
async def server_metadata(request: HttpRequest) -> Response[bytes]:
    base = base_url(request)
    return json_response(
        {
            "issuer": base,
            "authorization_endpoint": base + CONSENT_PATH,
            "token_endpoint": f"{base}/mcp/token",
            "registration_endpoint": f"{base}/mcp/register",
            "response_types_supported": ["code"],
            "grant_types_supported": _GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "authorization_response_iss_parameter_supported": True,
        }
    )


@post("/mcp/register")
async def register(request: HttpRequest) -> Response[bytes]:
    """Anyone may. It gives no right, and leaves nothing on the server."""
    limit_stranger(request)
    try:
        asked = msgspec.convert(await body_fields(request, MAX_BYTES), _Registration)
    except msgspec.ValidationError as error:
        return _refused("invalid_client_metadata", str(error))
    if not all(map(is_safe, asked.redirect_uris)):
        return _refused("invalid_redirect_uri", "Use https, loopback or a scheme of your own")
    client = ClientId(asked.client_name or "An MCP client", asked.redirect_uris)
    registered = {
        "client_id": write_pass(core_of(request), client),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": _GRANT_TYPES,
        "response_types": ["code"],
    }
    return json_response(registered, 201)


def _presented_grant(request: HttpRequest, form: dict[str, str]) -> RefreshToken | None:
    core = core_of(request)
    if form["grant_type"] == "refresh_token":
        return read_pass(core, RefreshToken, form.get("refresh_token", ""))
    code = read_pass(core, Code, form.get("code", ""))
    if code is None or code.expires < time.time():
        return None
    is_proved = digest(form.get("code_verifier", "")) == code.challenge
    is_same_address = form.get("redirect_uri", code.redirect_uri) == code.redirect_uri
    return code.grant if is_proved and is_same_address else None


@post("/mcp/token", request_max_body_size=MAX_BYTES)
async def exchange(request: HttpRequest) -> Response[bytes]:
    limit_stranger(request)
    core, form = core_of(request), await read_form(request)
    if form.get("grant_type") not in _GRANT_TYPES:
        return _refused("unsupported_grant_type", f"Use {' or '.join(_GRANT_TYPES)}")
    grant = _presented_grant(request, form)
    if grant is None or grant.client != digest(form.get("client_id", "")):
        return _refused("invalid_grant", "The code or refresh token is not valid")
    try:
        session = await session_for_run(core, grant.org, RunCredential(grant.run))
        if not await core.execute(session, ROTATE, Rotate(grant.rotations)):
            return _refused("invalid_grant", "The code or refresh token is spent")
    except Unauthenticated as ended:
        return _refused("invalid_grant", str(ended))
    minted = await mint_token(session, grant.run)
    following = msgspec.structs.replace(grant, rotations=grant.rotations + 1)
    return json_response(
        {
            "token_type": "Bearer",
            "access_token": minted.token,
            "expires_in": minted.expires_in,
            "refresh_token": write_pass(core, following),
        }
    )


HANDLERS = [resource_metadata, server_metadata, register, exchange]
