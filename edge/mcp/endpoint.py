"""MCP over streamable HTTP. It keeps no session, so any Edge can take any request."""

import asyncio
import sys
from importlib import import_module

from litestar import route
from litestar.types import ASGIApp

from domain.errors import Forbidden, Unauthenticated
from edge.api import error_response
from edge.mcp.oauth import MCP_PATH, RESOURCE_METADATA_PATH
from edge.requests import HttpRequest, base_url, header, presented_token, sign_in

_TRANSPORT = "edge.mcp.transport"


@route(MCP_PATH, http_method=["GET", "POST", "DELETE"], status_code=200)
async def mcp(request: HttpRequest) -> ASGIApp:
    if header(request, b"origin") not in (None, base_url(request)):
        raise Forbidden("A page of another site cannot use this server")
    try:
        session = await sign_in(request, presented_token(request), admits_runs=True)
    except Unauthenticated as refusal:
        response = error_response(refusal)
        metadata = base_url(request) + RESOURCE_METADATA_PATH
        response.set_header("WWW-Authenticate", f'Bearer resource_metadata="{metadata}"')
        return response.to_asgi_response(None, request)
    if session.access.authority is None:
        raise Forbidden(
            "This is a person's token, which an agent should never hold. Leave it out, so that "
            "the client asks you in the browser, or use a token from `myelin agent run start`"
        )
    if not hasattr(sys.modules.get(_TRANSPORT), "serving"):
        # The SDK takes most of a second and 35 MB, which an Edge without MCP clients is spared.
        await asyncio.to_thread(import_module, _TRANSPORT)
    from edge.mcp.transport import serving

    return await serving(session)
