"""Finds what may be a citation, and marks it in HTML without knowing whether it leads anywhere.

A mark is `<a data-ref="LOCATOR">`. Commands read the marks and pages resolve them, so the two agree
on what is code.
"""

import re
from html import escape, unescape

MARK = re.compile(r'<a data-ref="([^"]*)">(.*?)</a>', re.DOTALL)

_SPELLING = re.compile(
    r"""
    `[^`\n]*` | https?://\S+  # passed over
    | (?P<locator>
        \bmyelin://[^\s<>"`]{0,400}[^\s<>"'`.,;:!?)\]]
        | (?<![\w-]) [A-Z][A-Z0-9]{1,9}-[0-9]{1,9} (?!\w|-\w|\.[0-9])
        | (?<![\w@]) @(?>[A-Za-z0-9](?:[A-Za-z0-9._-]{0,37}[A-Za-z0-9])?) (?!\w|/\w|@)
        | (?<![\w./&-]) (?:[\w.][\w./-]{0,199}+)? \#[0-9]{1,9} \b
    )
    """,
    re.VERBOSE,
)
# Most texts have none of these, and finding that out is far quicker than the pattern above.
_SIGN = re.compile(r"@[A-Za-z0-9]|[-#][0-9]|myelin://")
_TAG = re.compile(r"""(<(?>(?:[^>"]++|"[^"]*+")*)>)""")
_VERBATIM = re.compile(r"<(/?)(?:a|code|pre|kbd|samp|tt)[ >]")
_LINK_TO_REF = re.compile(r'<a href="(myelin://[^"]*)"')


def may_cite(text: str) -> bool:
    return _SIGN.search(text) is not None


def mark_text(text: str, repo: str = "") -> str:
    """Plain text as HTML. With a repository's name, `#7` is one of its pull requests."""
    pieces, done = [], 0
    for found in _SPELLING.finditer(text) if may_cite(text) else ():
        typed = found["locator"]
        if typed and (repo or not typed.startswith("#")):
            locator = repo + typed if typed.startswith("#") else typed
            mark = f'<a data-ref="{escape(locator)}">{escape(typed)}</a>'
            pieces += [escape(text[done : found.start()], quote=False), mark]
            done = found.end()
    return "".join([*pieces, escape(text[done:], quote=False)])


def mark_html(html: str, repo: str = "") -> str:
    """For well-formed HTML, as a renderer or a sanitiser writes it. Code and links stay as is."""
    if not may_cite(html):
        return html
    pieces, depth = _TAG.split(html), 0
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            if depth == 0 and may_cite(piece):
                pieces[index] = mark_text(unescape(piece), repo)
        elif verbatim := _VERBATIM.match(piece):
            depth += -1 if verbatim[1] else 1
            if link := _LINK_TO_REF.match(piece):
                pieces[index] = f'<a data-ref="{link[1]}">'
    return "".join(pieces)


def marked_in(html: str) -> list[str]:
    """Each locator once, in order."""
    return list(dict.fromkeys(unescape(locator) for locator, _ in MARK.findall(html)))
