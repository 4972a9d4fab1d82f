"""What each tab holds: a list, or the installation's health."""

import asyncio
import time
from collections import deque
from typing import ClassVar

from rich.text import Text
from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import DataTable, Sparkline, Static

from client.api import ApiError, Client
from domain.health.operations import SHOW_HEALTH, Health
from domain.inbox.operations import READ_ITEM
from tui.details.opening import screen_for
from tui.edge import Edge
from tui.sections import Row, Section
from tui.text import facts, heading, plain, state

HEALTH_SECONDS = 2
HEALTH_SAMPLES = 60
HEALTH_PATIENCE_SECONDS = 4


class _Table(DataTable[Text]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "select_cursor", "Open"),
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]

    def on_click(self, click: events.Click) -> None:
        # Textual opens only the very cell that the cursor is on. Here any click on a row does.
        if (row := click.style.meta.get("row", -1)) >= 0:
            click.prevent_default()
            self.move_cursor(row=row)
            self.action_select_cursor()


class Listing(Vertical):
    def __init__(self, edge: Edge, section: Section) -> None:
        super().__init__()
        self.topic = section.topic
        self._edge, self._section = edge, section
        self._rows: list[Row] = []

    def compose(self) -> ComposeResult:
        yield _Table(cursor_type="row")
        yield Static(plain("Loading…", "dim"), classes="notice")

    def on_resize(self) -> None:
        self._fill(self._rows)

    def enter(self) -> None:
        self.query_one(_Table).focus()
        self.reload()

    @work(exclusive=True)
    async def reload(self) -> None:
        try:
            rows = await self._section.load(self._edge)
            notice = plain(self._section.nothing, "dim")
        except ApiError as error:
            if error.is_passing and self._rows:
                return
            rows, notice = [], plain(error, "red")
        self._fill(rows)
        self.query_one(".notice", Static).update(notice)
        self.query_one(".notice").display = not rows

    def _fill(self, rows: list[Row]) -> None:
        table, columns = self.query_one(_Table), self._section.columns
        # The cursor stays on its object, so that news cannot change what a key is about to open.
        chosen = self._rows[table.cursor_row].id if table.cursor_row < len(self._rows) else None
        self._rows, scrolled = rows, table.scroll_y
        rest = (
            self.size.width
            - sum(columns.values())
            - 2 * len(columns)
            - table.styles.scrollbar_size_vertical
        )
        table.clear(columns=True)
        for name, width in columns.items():
            table.add_column(name, width=width or max(rest, 10))
        table.add_rows(row.cells for row in rows)
        table.scroll_y = scrolled
        table.move_cursor(row=next((at for at, row in enumerate(rows) if row.id == chosen), 0))

    def on_data_table_row_selected(self, selected: DataTable.RowSelected) -> None:
        # The second click of a double one finds the object open already.
        if selected.cursor_row >= len(self._rows) or not self.screen.is_active:
            return
        row = self._rows[selected.cursor_row]
        if self._section.name == "Inbox":
            self.run_worker(
                self._edge.call(READ_ITEM, item=row.id), group="read", exit_on_error=False
            )
        if screen := screen_for(self._edge, row.ref):
            self.app.push_screen(screen, self._come_back)
        else:
            self.notify(f"This opens in the browser: {row.web_url}", markup=False)

    def _come_back(self, _: None) -> None:
        self.reload()


class HealthPane(Vertical):
    topic = ""

    def __init__(self, edge: Edge) -> None:
        super().__init__()
        self._edge = edge
        self._last: tuple[float, int] | None = None
        self._rates: deque[float] = deque([0] * HEALTH_SAMPLES, HEALTH_SAMPLES)

    def compose(self) -> ComposeResult:
        yield Static(plain("Loading…", "dim"))
        yield Sparkline()

    def on_mount(self) -> None:
        self._timer = self.set_interval(HEALTH_SECONDS, self.reload, pause=True)

    def enter(self) -> None:
        self._timer.resume()
        self.reload()

    def on_hide(self) -> None:
        self._timer.pause()

    def reload(self) -> None:
        # Cancelling a slow look for the next would leave the last good news up during an outage.
        if not any(worker.node is self and not worker.is_finished for worker in self.workers):
            self._look()

    @work
    async def _look(self) -> None:
        lines: list[Text] = []
        try:
            async with asyncio.timeout(HEALTH_PATIENCE_SECONDS):
                parts = await self._edge.using(Client.parts)
                lines += [plain("Parts", "bold")]
                lines += [facts(state(status), name) for name, status in parts.items()]
                lines += self._figures(await self._edge.call(SHOW_HEALTH))
        except ApiError as error:
            lines.append(plain(error, "red"))
        except TimeoutError:
            lines.append(plain(f"No answer in {HEALTH_PATIENCE_SECONDS} seconds", "red"))
        self.query_one(Static).update(Text("\n").join(lines))
        self.query_one(Sparkline).data = list(self._rates)

    def _figures(self, health: Health) -> list[Text]:
        now = time.monotonic()
        if self._last:
            self._rates.append((health.position - self._last[1]) / (now - self._last[0]))
        self._last = now, health.position
        return [
            heading("Events behind"),
            facts(*(f"{name} {lag:,}" for name, lag in health.lags.items())),
            heading(f"{self._rates[-1]:,.1f} events a second, {health.position:,} in all"),
        ]
