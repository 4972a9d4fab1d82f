"""Asking for a text, or for a yes."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Footer, Input, Static, TextArea

from client.api import ApiError
from domain.errors import Refusal
from tui.text import plain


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
        field: Input | TextArea | None = None,
    ) -> None:
        super().__init__()
        self._question, self._verb, self._act, self._field = question, verb, act, field
        self._is_done = False

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(plain(self._question, "bold"))
            if self._field:
                yield self._field
            yield Static(id="refusal")
            with Horizontal():
                yield Button(self._verb, "primary", id="submit", compact=True)
                yield Button("Cancel", id="cancel", compact=True)
        yield Footer(compact=True)

    async def on_button_pressed(self, pressed: Button.Pressed) -> None:
        await self.run_action("submit" if pressed.button.id == "submit" else "dismiss(False)")

    async def on_input_submitted(self) -> None:
        await self.action_submit()

    async def action_submit(self) -> None:
        # A second key press waits behind the first, and must not act again.
        if self._is_done:
            return
        field = self._field
        try:
            await self._act(
                field.text if isinstance(field, TextArea) else field.value if field else ""
            )
        except (ApiError, Refusal) as refusal:
            self.query_one("#refusal", Static).update(plain(refusal))
        else:
            self._is_done = True
            self.dismiss(True)
