from collections.abc import Iterable
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.widgets import Input

from domain.chat.message_operations import POST, READ_MESSAGES, READ_THREAD, REPLY, VIEW_MESSAGE
from domain.chat.room_operations import MARK_READ, VIEW_ROOM
from domain.chat.views import Message
from tui.details.detail import Detail
from tui.dialogs import Ask
from tui.text import plain


def _shown(screen: Detail, message: Message) -> Text:
    replies = f"{message.reply_count} in its thread" if message.reply_count else None
    files = [f"attached {file.name}" for file in message.attachments]
    body = "[deleted]" if message.deleted else message.body
    return screen.said(
        message.author,
        message.created_at,
        body,
        plain(f"#{message.number}", "dim"),
        replies,
        *files,
    )


class RoomDetail(Detail):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("c", "write", "Write"),
        ("t", "thread", "Open a thread"),
    ]
    topic = "chat"
    follows_end = True
    _newest = 0

    async def draw(self) -> tuple[str, Iterable[Text]]:
        room = await self.edge.call(VIEW_ROOM, room=self.about)
        messages = (await self.edge.call(READ_MESSAGES, room=self.about)).items
        if messages:
            self._newest = messages[-1].number
        if room.unread and self.is_current:
            await self.edge.call(MARK_READ, room=self.about, through=self._newest)
        shown = [_shown(self, each) for each in messages] or [
            plain("Nobody has written yet.", "dim")
        ]
        return f"{room.name}  {room.topic}", shown

    def action_write(self) -> None:
        self.ask(
            "Message",
            "Send",
            lambda text: self.edge.call(POST, room=self.about, body=text),
            self.draft(),
        )

    def action_thread(self) -> None:
        typed = Input(str(self._newest), type="integer")

        def named() -> str:
            return f"{self.about}-{typed.value}"

        def show(is_found: bool | None) -> None:
            if is_found:
                self.app.push_screen(ThreadDetail(self.edge, named()))

        asking = Ask(
            "Of which message?",
            "Open",
            lambda _: self.edge.call(VIEW_MESSAGE, message=named()),
            typed,
        )
        self.app.push_screen(asking, show)


class ThreadDetail(Detail):
    BINDINGS: ClassVar[list[BindingType]] = [("c", "reply", "Reply")]
    topic = "chat"
    follows_end = True

    async def draw(self) -> tuple[str, Iterable[Text]]:
        thread = await self.edge.call(READ_THREAD, message=self.about)
        return "Thread", [_shown(self, each) for each in (thread.root, *thread.items) if each]

    def action_reply(self) -> None:
        self.ask(
            "Reply",
            "Send",
            lambda text: self.edge.call(REPLY, message=self.about, body=text),
            self.draft(),
        )
