"""Colours the fenced code of a drawn page, in a child process, since a lexer can take any time."""

import re
from hashlib import sha256
from html import unescape

from edge.web.highlighting import highlight_fences
from edge.web.rendering import briefly_rendered, in_child

# Of one page. Code beyond it stays plain.
MAX_COLOURED_BYTES = 100_000

_FENCE = re.compile(rb'<pre tabindex="0"><code class="language-([\w+#.-]{1,40})">([^<]+)</code>')


async def with_coloured_fences(page: bytes) -> bytes:
    fences, room = [], MAX_COLOURED_BYTES
    for fence in _FENCE.finditer(page):
        if len(fence[2]) <= room:
            fences.append(fence)
            room -= len(fence[2])
    if not fences:
        return page
    arguments = [
        text
        for fence in fences
        for text in (fence[1].decode().lower(), unescape(fence[2].decode()))
    ]
    # One job for the page, so that its limit of time holds however many fences there are.
    coloured = await briefly_rendered.get(
        ("fences", sha256(b"".join(fence[0] for fence in fences)).digest()),
        lambda: in_child(highlight_fences, *arguments),
    )
    pieces, done = [], 0
    for fence, html in zip(fences, coloured or (), strict=False):
        pieces += [page[done : fence.start(2)], html.encode()]
        done = fence.end(2)
    return b"".join([*pieces, page[done:]])
