from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from rich.text import Text
from textual.binding import BindingType

from domain.operations import Operation
from domain.pulls.merge_operations import MERGE_PULL
from domain.pulls.operations import READ_PULL_PATCH, VIEW_PULL
from domain.pulls.review_operations import ADD_COMMENT, SUBMIT_REVIEW
from domain.pulls.views import PullRequestInFull
from tui.details.detail import Detail
from tui.text import diff, facts, heading, plain, state

# More would take seconds to lay out.
MAX_DIFF_LINES = 3000


class PullDetail(Detail):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("d", "toggle_diff", "Diff"),
        ("c", "comment", "Comment"),
        ("a", "review('approve')", "Approve"),
        ("r", "review('request-changes')", "Request changes"),
        ("m", "merge", "Merge"),
        ("n", "take_newest", "Newest"),
    ]
    topic = "pulls"
    # The commit that was on the screen. A review or a merge is of this one, or is refused.
    _commit: str | None = None
    _is_behind = False
    _is_open = False
    _shows_diff = False

    async def _call(self, operation: Operation[Any, Any, Any], **fields: object) -> Any:
        repo, _, number = self.about.partition(":")
        return await self.edge.call(operation, repo=repo, number=number, **fields)

    async def draw(self) -> tuple[str, Iterable[Text]]:
        pull: PullRequestInFull = await self._call(VIEW_PULL)
        self._commit = self._commit or pull.head_commit
        self._is_behind = self._commit != pull.head_commit
        self._is_open = pull.state == "open"
        parts = [
            facts(state(pull.state), pull.author, f"{pull.head} → {pull.base}", self._commit[:10])
        ]
        if self._is_behind:
            parts.append(plain("There are newer commits. Press n to see them.", "yellow"))
        if self._shows_diff:
            rows = diff((await self._call(READ_PULL_PATCH, commit=self._commit)).text)
            rest = [plain(f"The rest is at {pull.web_url}/files", "yellow")] * (
                len(rows) > MAX_DIFF_LINES
            )
            parts += [*rows[:MAX_DIFF_LINES], *rest]
        else:
            parts += self._conversation(pull)
        return f"{pull.repo}#{pull.number} {pull.title}", parts

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "take_newest":
            return self._is_behind
        return (self._is_open and self._commit is not None) or action not in ("review", "merge")

    def action_toggle_diff(self) -> None:
        self._shows_diff = not self._shows_diff
        self.reload()

    def action_take_newest(self) -> None:
        self._commit = None
        self.reload()

    def action_comment(self) -> None:
        self.ask(
            f"Comment on {self.about}",
            "Comment",
            lambda text: self._call(ADD_COMMENT, body=text),
            self.draft(),
        )

    def action_review(self, verdict: str) -> None:
        verb, commit = verdict.replace("-", " ").capitalize(), self._commit
        self.ask(
            f"{verb}: {self.about}",
            verb,
            lambda text: self._call(SUBMIT_REVIEW, verdict=verdict, body=text, commit=commit),
            self.draft(verdict),
        )

    def action_merge(self) -> None:
        commit = self._commit
        self.ask(f"Merge {self.about}?", "Merge", lambda _: self._call(MERGE_PULL, commit=commit))

    def _conversation(self, pull: PullRequestInFull) -> Iterator[Text]:
        yield from (facts(state(check.state), check.context) for check in pull.checks)
        if pull.state == "open":
            yield from [plain(each.message, "yellow") for each in pull.blockers] or [
                plain("Ready to merge", "green")
            ]
        yield self.said(pull.author, pull.created_at, pull.body)
        yield from (
            self.said(each.author, each.created_at, each.body, state(each.verdict))
            for each in pull.reviews
        )
        for thread in pull.threads:
            if thread.anchor:
                yield heading(f"{thread.anchor.path}:{thread.anchor.line or ''}")
            yield from (
                self.said(each.author, each.created_at, each.body) for each in thread.comments
            )
