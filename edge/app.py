"""The Edge: every HTTP transport, over one core."""

from litestar import Litestar, Response
from litestar.datastructures import State
from litestar.exceptions import MethodNotAllowedException
from litestar.plugins import PluginProtocol
from litestar.types import ASGIApp

from commands.core import Core
from domain.errors import Refusal
from edge import api, ci_files
from edge.envelope import enveloped
from edge.failures import as_refusal
from edge.git import http as git_http
from edge.health import readyz
from edge.limits import Limiter
from edge.live import Streams, live
from edge.mcp import oauth
from edge.mcp.endpoint import mcp
from edge.requests import HttpRequest
from edge.task_events import task_events
from edge.web.routes import error_page, web_router
from store.valkey import SharedCounts


class _App(Litestar):
    @staticmethod
    def _get_default_plugins(plugins: list[PluginProtocol]) -> list[PluginProtocol]:
        """Litestar would import pydantic, which only the MCP SDK needs: 0.2 s and 7 MB."""
        return plugins


def _on_error(request: HttpRequest, error: Exception) -> Response[bytes]:
    refusal = as_refusal(error)
    response = _refuse(request, refusal)
    if refusal.retry_after:
        response.set_header("Retry-After", str(refusal.retry_after))
    if isinstance(error, MethodNotAllowedException):
        response.headers.update(error.headers or {})
    return response


def _refuse(request: HttpRequest, refusal: Refusal) -> Response[bytes]:
    path = request.scope["path"]
    if path.startswith(("/api/", "/readyz")) or path == oauth.MCP_PATH:
        return api.error_response(refusal)
    if path.startswith("/git/"):
        return git_http.error_response(refusal)
    return error_page(request, refusal)


def create_app(core: Core, streams: Streams) -> ASGIApp:
    settings = core.stores.settings
    shared = SharedCounts(settings.valkey_url) if settings.valkey_url else None
    limiter = Limiter(settings.rate_limit, shared)
    app = _App(
        [
            readyz,
            live,
            task_events,
            api.api_router(),
            *ci_files.ROUTES,
            git_http.smart_http,
            mcp,
            *oauth.HANDLERS,
            web_router(),
        ],
        state=State(
            {"core": core, "limiter": limiter, "streams": streams, "has_been_ready": False}
        ),
        exception_handlers={Exception: _on_error},
        openapi_config=None,
        logging_config=None,
    )
    return enveloped(app)
