from collections.abc import Iterable
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.widgets import Input

from domain.issues.comment_operations import ADD_COMMENT
from domain.issues.operations import ASSIGN_ISSUE, CLOSE_ISSUE, REOPEN_ISSUE, VIEW_ISSUE
from tui.details.detail import Detail
from tui.text import facts, state


class IssueDetail(Detail):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("c", "comment", "Comment"),
        ("a", "assign", "Assign"),
        ("x", "close", "Close or reopen"),
    ]
    topic = "issues"
    _is_open = True

    async def draw(self) -> tuple[str, Iterable[Text]]:
        issue = await self.edge.call(VIEW_ISSUE, key=self.about)
        self._is_open = issue.state == "open"
        assigned = f"assigned to {', '.join(issue.assignees) or 'nobody'}"
        priority = None if issue.priority == "none" else issue.priority
        return f"{issue.key} {issue.title}", [
            facts(state(issue.state), issue.status, issue.type, priority, assigned, *issue.labels),
            self.said(issue.author, issue.created_at, issue.body),
            *(self.said(each.author, each.created_at, each.body) for each in issue.comments),
        ]

    def action_comment(self) -> None:
        self.ask(
            f"Comment on {self.about}",
            "Comment",
            lambda text: self.edge.call(ADD_COMMENT, key=self.about, body=text),
            self.draft(),
        )

    def action_assign(self) -> None:
        self.ask(
            f"Assign {self.about} to",
            "Assign",
            lambda name: self.edge.call(ASSIGN_ISSUE, key=self.about, user=name.strip()),
            Input("@me"),
        )

    def action_close(self) -> None:
        if self._is_open:
            self.ask(
                f"Close {self.about}?",
                "Close",
                lambda _: self.edge.call(CLOSE_ISSUE, key=self.about),
            )
        else:
            self.ask(
                f"Reopen {self.about}?",
                "Reopen",
                lambda _: self.edge.call(REOPEN_ISSUE, key=self.about),
            )
