from collections.abc import Iterable
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from domain.ci.operations import CANCEL_RUN, READ_LOG, RERUN, VIEW_RUN
from domain.ci.views import CiJob
from tui.details.detail import Detail
from tui.text import facts, heading, log, plain, state

TAIL_BYTES = 64 << 10
POLL_SECONDS = 0.5


class RunDetail(Detail):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("n", "next_job", "Next job"),
        ("r", "rerun", "Run again"),
        ("x", "cancel", "Cancel the run"),
    ]
    topic = "ci"
    follows_end = True
    _chosen: int | None = None
    _is_live = False
    _has_ended = False

    def on_mount(self) -> None:
        # The stream tells of a log's growth only to those who name the run.
        self.set_interval(POLL_SECONDS, self._poll)

    def _poll(self) -> None:
        if self._is_live:
            self._is_live = False
            self.reload()

    async def draw(self) -> tuple[str, Iterable[Text]]:
        run = await self.edge.call(VIEW_RUN, run=self.about)
        if self._chosen is None:
            pressing = (
                at for at, job in enumerate(run.jobs) if job.status in ("failed", "running")
            )
            self._chosen = next(pressing, None)
        job = run.jobs[(self._chosen or 0) % len(run.jobs)] if run.jobs else None
        parts = [await self._tail(job)] if job and job.number else []
        # Beneath the log, where the screen stays.
        parts += [
            heading(run.title),
            facts(state(run.status), run.branch, run.commit[:10], run.reason),
        ]
        for each in run.jobs:
            name = plain(each.name, "bold underline" if each is job else "")
            parts.append(facts(state(each.status), name, each.reason))
        self._has_ended = run.finished_at is not None
        self._is_live = not self._has_ended
        return f"{run.repo} run {run.number}: {run.workflow}", parts

    async def _tail(self, job: CiJob) -> Text:
        named = {"run": self.about, "job": str(job.number)}
        size = (await self.edge.call(READ_LOG, **named, limit=4)).size
        start = max(size - TAIL_BYTES, 0)
        text = (await self.edge.call(READ_LOG, **named, offset=start, limit=2 * TAIL_BYTES)).text
        return log(text.partition("\n")[2] if start else text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != ("cancel" if self._has_ended else "rerun")

    def action_next_job(self) -> None:
        self._chosen = (self._chosen or 0) + 1
        self.reload()

    def action_rerun(self) -> None:
        self.ask("Run it again?", "Run again", lambda _: self.edge.call(RERUN, run=self.about))

    def action_cancel(self) -> None:
        self.ask(
            "Cancel this run?",
            "Cancel the run",
            lambda _: self.edge.call(CANCEL_RUN, run=self.about),
        )
