"""A screen about one object, which redraws as that changes."""

from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Input, Static

from client.api import ApiError
from domain.errors import Refusal
from tui.dialogs import Ask, Draft
from tui.edge import Edge
from tui.refs import with_short_refs
from tui.text import ago, facts, plain


class Detail(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Back"),
        Binding("j", "scroll(1)", show=False),
        Binding("k", "scroll(-1)", show=False),
    ]
    # News of this topic redraws it.
    topic = ""
    # Whether it keeps to its end as it grows, as a log or a conversation does.
    follows_end = False

    def __init__(self, edge: Edge, name: str) -> None:
        """The name is the last part of the object's ref."""
        super().__init__()
        self.edge, self.about = edge, name
        # Held, since an answer may come as the screen closes, when a query would not find them.
        self._heading = Static(plain(name), id="heading")
        self._body = Static(plain("Loading…", "dim"), id="body")
        self._trouble = Static(id="trouble")

    def compose(self) -> ComposeResult:
        yield self._heading
        with VerticalScroll():
            yield self._body
        yield self._trouble
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.query_one(VerticalScroll).anchor(self.follows_end)
        self.watch(self.app, "trouble", self._show_trouble)
        self.reload()

    def _show_trouble(self, trouble: str) -> None:
        self._trouble.update(plain(trouble, "yellow"))
        self._trouble.display = bool(trouble)

    async def draw(self) -> tuple[str, Iterable[Text]]:
        """Its heading, and its paragraphs."""
        raise NotImplementedError

    @work(exclusive=True)
    async def reload(self) -> None:
        try:
            title, parts = await self.draw()
        except (ApiError, Refusal) as refusal:
            if isinstance(refusal, ApiError) and refusal.is_passing:
                return
            # What may no longer be seen does not stay on the screen.
            title, parts = self.about, [plain(refusal, "red")]
        self._heading.update(plain(title))
        self._body.update(Text("\n").join(parts))
        self.refresh_bindings()

    def ask(
        self,
        question: str,
        verb: str,
        act: Callable[[str], Awaitable[object]],
        field: Input | Draft | None = None,
    ) -> None:
        self.app.push_screen(Ask(question, verb, act, field), self._after_asking)

    def said(self, author: str, at: datetime, body: str, *more: Text | str | None) -> Text:
        byline = facts(plain(author, "bold"), ago(at), *more)
        text = plain(with_short_refs(body, self.edge.organisation))
        return Text.assemble("\n", byline, "\n" * bool(body), text)

    def draft(self, purpose: str = "") -> Draft:
        return Draft(self.edge.drafts, f"{type(self).__name__} {self.about} {purpose}")

    def _after_asking(self, _: bool | None) -> None:
        self.reload()

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)
