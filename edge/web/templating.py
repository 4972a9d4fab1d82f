"""The Jinja environment, and the filters that pages share."""

import json
import secrets
from collections.abc import Callable, MutableMapping
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from typing import Any
from urllib.parse import quote, urlencode

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from litestar import Response
from markupsafe import Markup

from domain.projects.operations import MANAGE_PROJECT
from edge.web.assets import asset_url
from edge.web.markdown import render_markdown, render_plain
from edge.web.rendering import briefly_rendered

_SPANS = (("y", 365 * 86_400), ("mo", 30 * 86_400), ("d", 86_400), ("h", 3600), ("m", 60))


def _ago(moment: datetime) -> Markup:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    spans = (f"{int(seconds // size)}{unit} ago" for unit, size in _SPANS if seconds >= size)
    exact = moment.isoformat(timespec="seconds")
    return Markup(f'<time datetime="{exact}" title="{exact}">{next(spans, "just now")}</time>')


def _remembered(macro: Callable[..., Markup]) -> Callable[..., Markup]:
    """For a macro that draws its arguments alone. Times in it may be a minute behind."""

    def draw(*arguments: object) -> Markup:
        key = (macro, sha256(msgspec.msgpack.encode(arguments)).digest())
        return briefly_rendered.get_now(key, partial(macro, *arguments))

    return draw


def with_query(path: str, /, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's chain of mappings is walked at each import, in Python, on every page."""
        return {**self.globals, **(d or {})}


environment = _Environment(
    loader=PackageLoader("edge.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.filters |= {
    "ago": _ago,
    "indented_json": partial(json.dumps, indent=2, ensure_ascii=False),
    "linked": render_plain,
    "markdown": render_markdown,
    "quote": quote,
    "with_query": with_query,
}
environment.globals |= {
    "asset": asset_url,
    "remembered": _remembered,
    "today": lambda: datetime.now(UTC).date(),
    "fresh_key": lambda: secrets.token_hex(16),
    "MANAGE_PROJECT": MANAGE_PROJECT,
}


def render(template: str, status: int = 200, **context: object) -> Response[bytes]:
    html = environment.get_template(template).render(context)
    return Response(html.encode(), status_code=status, media_type="text/html")


def redirect(location: str) -> Response[bytes]:
    return Response(b"", status_code=303, media_type="text/html", headers={"Location": location})
