"""`myelin tui`."""

from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.reactive import var
from textual.screen import Screen
from textual.widgets import Footer, Static, TabbedContent, TabPane

from domain.people.operations import User
from tui.details.detail import Detail
from tui.edge import Edge
from tui.panes import HealthPane, Listing
from tui.sections import SECTIONS
from tui.text import facts, plain

# However busy the organisation, a screen is fetched again at most this often.
REDRAW_SECONDS = 0.3

_TABS = (*(section.name for section in SECTIONS), "Health")


class Heard(Message):
    def __init__(self, topic: str = "", trouble: str = "") -> None:
        super().__init__()
        self.topic, self.trouble = topic, trouble


class Dashboard(App[None]):
    TITLE = "Myelin"
    CSS_PATH = "dashboard.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(at), f"show('{name}')", show=False) for at, name in enumerate(_TABS, 1)),
        Binding("q", "quit", "Quit"),
    ]
    # Why what is shown may be out of date. Each screen says it.
    trouble = var("Connecting…")

    def __init__(self, edge: Edge, me: User) -> None:
        super().__init__()
        self._edge, self._me = edge, me
        self._news: set[str] = set()

    def compose(self) -> ComposeResult:
        with TabbedContent():
            for at, section in enumerate(SECTIONS, 1):
                yield TabPane(
                    f"{section.name}[dim]{_superscript(at)}",
                    Listing(self._edge, section),
                    id=section.name,
                )
            yield TabPane(
                f"Health[dim]{_superscript(len(_TABS))}", HealthPane(self._edge), id="Health"
            )
        yield Static(id="status")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._home = self.screen
        self._edge.listen(
            on_news=lambda topic: self.post_message(Heard(topic)),
            on_trouble=lambda trouble: self.post_message(Heard(trouble=trouble)),
        )
        self.set_interval(REDRAW_SECONDS, self._redraw)

    def _pane(self) -> Listing | HealthPane:
        tab = self._home.query_one(TabbedContent).active_pane
        pane = tab.children[0] if tab else None
        assert isinstance(pane, Listing | HealthPane)
        return pane

    def on_tabbed_content_tab_activated(self) -> None:
        self._pane().enter()

    def on_heard(self, heard: Heard) -> None:
        if self.trouble != heard.trouble:
            # What was fetched without the stream may be behind, have failed, or now be refused.
            self._news.add("*")
        self._news.add(heard.topic.partition(":")[0])
        self.trouble = heard.trouble
        who = f"{self._me.name} in {self._me.organisation}"
        live = facts(who, self._edge.client.edge, plain("live", "green"))
        self._home.query_one("#status", Static).update(plain(heard.trouble, "yellow") or live)

    def _redraw(self) -> None:
        details = [screen for screen in self.screen_stack if isinstance(screen, Detail)]
        shown: Detail | Listing | HealthPane = details[-1] if details else self._pane()
        # Fetching again would cancel a fetch that is under way, and could do so for ever.
        if self._news and not any(
            worker.node is shown and worker.is_running for worker in self.workers
        ):
            news, self._news = self._news - {""}, set()
            if news & {"*", shown.topic}:
                shown.reload()

    def action_show(self, name: str) -> None:
        while self.screen is not self._home:
            self.pop_screen()
        # A tab that holds the focus would make itself the active one again.
        self._home.set_focus(None)
        self._home.query_one(TabbedContent).active = name
        self._pane().enter()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, Detail):
            for node, binding, is_enabled, _ in screen.active_bindings.values():
                if node is screen and binding.show and is_enabled:
                    act = partial(self.call_later, screen.run_action, binding.action)
                    yield SystemCommand(binding.description, f"Or press {binding.key}", act)
        for at, name in enumerate(_TABS, 1):
            yield SystemCommand(f"Go to {name}", f"Or press {at}", partial(self.action_show, name))
        yield from super().get_system_commands(screen)


def _superscript(number: int) -> str:
    return "⁰¹²³⁴⁵⁶⁷⁸⁹"[number]
