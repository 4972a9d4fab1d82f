"""Asking for a text, or for a yes."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Footer, Input, Static, TextArea

from client.api import ApiError
from domain.errors import Refusal
from tui.text import plain


class Draft(TextArea):
    """A text that outlives its dialog until it is sent, so that a stray Esc loses nothing."""

    def __init__(self, drafts: dict[str, str], purpose: str) -> None:
        super().__init__(drafts.get(purpose, ""))
        self._drafts, self._purpose = drafts, purpose

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def on_unmount(self) -> None:
        self._drafts[self._purpose] = self.text


class Ask(ModalScreen[bool]):
    """It stays open, with what was typed, until the act has worked."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(False)", "Cancel"),
        Binding("ctrl+s", "submit", "Send", priority=True),
    ]

    def __init__(
        self,
        question: str,
        verb: str,
        act: Callable[[str], Awaitable[object]],
        field: Input | Draft | None = None,
    ) -> None:
        super().__init__()
        self._question, self._verb, self._act, self._field = question, verb, act, field
        self._notice = Static(id="refusal")
        self._is_sent = False

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(plain(self._question, "bold"))
            if self._field:
                yield self._field
            yield self._notice
            with Horizontal():
                yield Button(self._verb, "primary", id="submit", compact=True)
                yield Button("Cancel", id="cancel", compact=True)
        yield Footer(compact=True)

    async def on_button_pressed(self, pressed: Button.Pressed) -> None:
        await self.run_action("submit" if pressed.button.id == "submit" else "dismiss(False)")

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        # A second key press must not act again.
        if not self._is_sent:
            self._is_sent = True
            self._notice.update(plain("Sending…", "dim"))
            self._send()

    @work
    async def _send(self) -> None:
        field = self._field
        try:
            await self._act(
                field.text if isinstance(field, Draft) else field.value if field else ""
            )
        except (ApiError, Refusal) as refusal:
            self._is_sent = False
            self._notice.update(plain(refusal))
        else:
            if isinstance(field, Draft):
                field.clear()
            self._leave()

    def _leave(self) -> None:
        # Meanwhile it may have been closed, or the palette opened over it.
        if self in self.app.screen_stack:
            while self.app.screen is not self:
                self.app.pop_screen()
            self.dismiss(True)
