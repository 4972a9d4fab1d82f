"""All that a runner tells of a job. Everything passes the redactor here, before it is cut short."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from domain.ci.logs import GROUP_END, GROUP_START
from domain.ci.reports import MAX_ANNOTATIONS, MAX_STEP_REPORTS, Annotation, Result, StepReport
from domain.ci.runner_operations import (
    APPEND_LOG,
    FINISH_JOB,
    MAX_APPEND_BYTES,
    MAX_SUMMARY_LENGTH,
    REPORT_STEPS,
    AppendLog,
    FinishJob,
    ReportSteps,
)
from domain.redaction import RedactedStream, Redactor
from runners.ci.lease import Lease

Level = Literal["error", "warning", "notice"]

# What a job prints first is sent soonest.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.03, 0.5
_MAX_UNSENT_BYTES = 2 * MAX_APPEND_BYTES
# Kept free of a job's output, for the reason why it was stopped.
_LAST_WORDS_BYTES = 1024
_ANSI = {"error": "1;31", "warning": "1;33", "notice": "1;34", "heading": "1", "quote": "2"}


class Journal:
    def __init__(self, lease: Lease, redactor: Redactor, max_bytes: int) -> None:
        self.redactor = redactor
        self.max_bytes = max_bytes
        self.is_full = False
        # The workflow is wrong or unsupported.
        self.has_problem = False
        # The back end's name.
        self.sandbox: str | None = None
        self._lease = lease
        self._stream = RedactedStream(redactor)
        self._unsent, self._written = bytearray(), 0
        self._steps: list[StepReport] = []
        self._unsent_steps: dict[int, StepReport] = {}
        self._annotations: list[Annotation] = []
        self._summary = ""
        self._ending: FinishJob | None = None
        self._has_news, self._is_urgent, self._has_room = (asyncio.Event() for _ in range(3))

    @property
    def is_finished(self) -> bool:
        return self._ending is not None

    @property
    def limit_reason(self) -> str:
        return f"Stopped at the log limit of {self.max_bytes:,} bytes"

    def write(self, text: str) -> None:
        self._append(self._stream.feed(text))

    def say(self, line: str) -> None:
        self.write(f"{line}\n")

    def start_group(self, title: str) -> None:
        self.say(GROUP_START + _styled("heading", title))

    def end_group(self) -> None:
        self.write(GROUP_END)

    def quote(self, script: str) -> None:
        self.say(_styled("quote", script))

    async def room(self) -> None:
        """A job that prints faster than the Edge takes it has to wait."""
        while len(self._unsent) > _MAX_UNSENT_BYTES:
            self._has_room.clear()
            await self._has_room.wait()

    def annotate(
        self, level: Level, message: str, title: str = "", file: str = "", line: int | None = None
    ) -> None:
        self.say(_labelled(level, message))
        # A flood of warnings must leave room for the error.
        if len(self._annotations) < (MAX_ANNOTATIONS if level == "error" else MAX_ANNOTATIONS // 2):
            self._annotations.append(Annotation(level, message[: 1 << 17], title, file, line))

    def summarise(self, markdown: str) -> None:
        if len(self._summary) + len(markdown) > MAX_SUMMARY_LENGTH - 1:
            self.annotate("warning", "The job's summary is full, so this step's is left out")
        else:
            self._summary += f"{markdown}\n"

    def start_step(self, name: str) -> None:
        self._append(self._stream.flush())
        number = min(len(self._steps), MAX_STEP_REPORTS - 1)
        title = " ".join(self._clean(name, 200).split())
        self._steps.append(StepReport(number, title, "running", self._written, datetime.now(UTC)))
        self._report_step()

    def end_step(self, status: Result | Literal["skipped"]) -> None:
        self._append(self._stream.flush())
        if self._steps[-1].status == "running":
            self._steps[-1] = replace(self._steps[-1], status=status, finished_at=datetime.now(UTC))
            self._report_step()

    def finish(self, result: Result, reason: str, outputs: Mapping[str, str]) -> None:
        withheld = [name for name, value in outputs.items() if self.redactor.reveals(value)]
        for name in withheld:
            self.annotate("warning", f"The output {name} is left out, since it holds a secret")
        self.end_step(result)
        if self.is_full:
            self._store(f"\n{_labelled('error', self._clean(reason, 200))}\n".encode())
        annotations = [
            replace(
                each,
                message=self._clean(each.message, 4000),
                title=self._clean(each.title, 200),
                file=self._clean(each.file, 1000),
            )
            for each in self._annotations
        ]
        self._ending = FinishJob(
            lease=self._lease.id,
            result=result,
            reason=self._clean(reason, 2000),
            has_problem=self.has_problem,
            outputs={name: value for name, value in outputs.items() if name not in withheld},
            annotations=tuple(annotations),
            summary=self._clean(self._summary, MAX_SUMMARY_LENGTH),
        )
        self._has_news.set()
        self._is_urgent.set()

    async def deliver(self) -> None:
        """Returns once the Edge has all of it, and the result."""
        pause = _FIRST_PAUSE_SECONDS
        while True:
            await self._has_news.wait()
            self._has_news.clear()
            ending = self._ending
            await self._send_news()
            if ending:
                await self._lease.tell(FINISH_JOB, ending)
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_urgent.wait(), pause)
            self._is_urgent.clear()
            pause = min(1.5 * pause, _LONGEST_PAUSE_SECONDS)

    async def _send_news(self) -> None:
        lease, end = self._lease, self._written
        steps, self._unsent_steps = list(self._unsent_steps.values()), {}
        if steps:
            report = ReportSteps(lease=lease.id, steps=steps, sandbox=self.sandbox)
            await lease.tell(REPORT_STEPS, report)
        while (offset := self._written - len(self._unsent)) < end:
            content = bytes(self._unsent[:MAX_APPEND_BYTES])
            await lease.tell(APPEND_LOG, AppendLog(lease=lease.id, offset=offset, content=content))
            del self._unsent[: len(content)]
            self._has_room.set()

    def _report_step(self) -> None:
        self._unsent_steps[self._steps[-1].number] = self._steps[-1]
        self._has_news.set()

    def _append(self, redacted: str) -> None:
        if self.is_full or self.is_finished or not redacted:
            return
        content = redacted.encode(errors="replace")
        room = max(self.max_bytes - _LAST_WORDS_BYTES - self._written, 0)
        if len(content) > room:
            self.is_full = True
            content = content[:room].decode(errors="ignore").encode()
        self._store(content)

    def _store(self, content: bytes) -> None:
        self._unsent += content
        self._written += len(content)
        self._has_news.set()
        if len(self._unsent) >= MAX_APPEND_BYTES:
            self._is_urgent.set()

    def _clean(self, text: str, length: int) -> str:
        storable = text.replace("\0", "").encode(errors="replace").decode()
        return self.redactor.redact(storable)[:length]


def _styled(style: str, text: str) -> str:
    return f"\x1b[{_ANSI[style]}m{text}\x1b[0m"


def _labelled(level: Level, message: str) -> str:
    return f"{_styled(level, f'{level.capitalize()}:')} {message}"
