"""Every page that a module of this package declares."""

from litestar import Response, Router
from litestar.handlers import HTTPRouteHandler

from domain.discovery import declared_in, modules_in
from domain.errors import Refusal
from edge.git.misdirected import clone_url_hint
from edge.requests import HttpRequest
from edge.web import templating
from edge.web.csrf import MAX_FORM_BYTES


def web_router() -> Router:
    handlers = declared_in(modules_in("edge.web"), HTTPRouteHandler)
    return Router(
        "/",
        route_handlers=handlers,
        request_max_body_size=MAX_FORM_BYTES,
        before_request=_turn_git_away,
    )


async def _turn_git_away(request: HttpRequest) -> Response[bytes] | None:
    """Litestar would run a plain function in a thread."""
    return clone_url_hint(request)


def error_page(request: HttpRequest, refusal: Refusal) -> Response[bytes]:
    if hint := clone_url_hint(request):
        return hint
    shown = {"refusal": refusal, "typed": request.state.get("typed"), "method": request.method}
    return templating.render("error.html", refusal.status, **shown)
