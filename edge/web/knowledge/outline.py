"""A page's text as HTML, with headings that can be linked to."""

import asyncio
import re
from collections import Counter
from hashlib import sha256
from typing import NamedTuple

from markupsafe import Markup

from edge.web.documents import ID_PREFIX
from edge.web.markdown import heading_name, render_markdown
from edge.web.rendering import briefly_rendered

_HEADING = re.compile(r"<h([1-6])>(.*?)</h\1>", re.DOTALL)


class Heading(NamedTuple):
    level: int
    text: str
    anchor: str


async def outlined(markdown: str) -> tuple[Markup, list[Heading]]:
    html, headings = await briefly_rendered.get(
        ("page", sha256(markdown.encode()).digest()), lambda: asyncio.to_thread(_draw, markdown)
    )
    return Markup(html), headings


def _draw(markdown: str) -> tuple[str, list[Heading]]:
    headings: list[Heading] = []
    seen: Counter[str] = Counter()

    def name(found: re.Match[str]) -> str:
        level, text = int(found[1]), str(Markup(found[2]).striptags())
        headings.append(Heading(level, text, ID_PREFIX + heading_name(text, seen)))
        return f'<h{level} id="{headings[-1].anchor}">{found[2]}</h{level}>'

    html = _HEADING.sub(name, str(render_markdown(markdown)))
    return html.replace('<a href="#', f'<a href="#{ID_PREFIX}'), headings
