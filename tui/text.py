"""All is drawn from these, so nothing that anyone wrote is read as markup or escape codes."""

import re
from datetime import UTC, datetime

from rich.text import Text

from client.terminal import inert
from domain.ci.logs import without_escapes

_COLOUR_CODES = re.compile(r"(\x1b\[[0-9;]{0,40}m)")
_SPANS = (("d", 86_400), ("h", 3600), ("m", 60))
_STATE_STYLES = {
    "green": ("open", "active", "succeeded", "success", "done", "approve", "approved", "up"),
    "yellow": ("pending", "queued", "running", "unread", "paused", "waiting"),
    "red": ("failed", "failure", "error", "rejected", "request-changes", "down"),
    "magenta": ("merged",),
}
_DIFF_STYLES = (
    ("diff ", "bold"),
    ("+++", "dim"),
    ("---", "dim"),
    ("+", "green"),
    ("-", "red"),
    ("@@", "cyan"),
)


def plain(value: object, style: str = "") -> Text:
    return Text(inert("" if value is None else str(value)).expandtabs(4), style)


def line(value: object, style: str = "") -> Text:
    shown = plain(" ".join(str(value or "").split()), style)
    shown.no_wrap, shown.overflow = True, "ellipsis"
    return shown


def state(word: str) -> Text:
    return line(
        word, next((style for style, words in _STATE_STYLES.items() if word in words), "dim")
    )


def ago(moment: datetime) -> Text:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return line(
        next((f"{seconds // size:.0f}{unit}" for unit, size in _SPANS if seconds >= size), "now"),
        "dim",
    )


def facts(*parts: Text | str | None) -> Text:
    return Text(" · ", "dim").join(
        plain(part) if isinstance(part, str) else part for part in parts if part
    )


def heading(words: str) -> Text:
    return plain(f"\n{words}", "bold")


def diff(patch: str) -> list[Text]:
    def style_of(row: str) -> str:
        return next((style for start, style in _DIFF_STYLES if row.startswith(start)), "")

    return [plain(row, style_of(row)) for row in patch.split("\n")]


def log(output: str) -> Text:
    """Its colours are kept, and no other code. Of a line that was rewritten, the last stays."""
    rows = (row.rstrip("\r").rpartition("\r")[2] for row in output.split("\n"))
    pieces = _COLOUR_CODES.split("\n".join(rows))
    return Text.from_ansi(
        "".join(
            piece if at % 2 else inert(without_escapes(piece)) for at, piece in enumerate(pieces)
        )
    )
