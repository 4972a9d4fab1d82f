"""Starts runs for pushes, pull requests, the merge queue and schedules, and tidies after jobs."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from commands.ci.starting import with_commit
from commands.ci.workflows import read_workflows
from commands.code.reading import reader_of
from domain.access import CI, OPERATOR
from domain.ci.events import JobFinished, Origin
from domain.ci.inner_operations import (
    COMPACT_LOG,
    SET_SCHEDULES,
    START_RUN,
    SetSchedules,
    StartRun,
)
from domain.ci.logs import LOG
from domain.ci.runner_operations import NameLease
from domain.ci.runs import RUN
from domain.ci.schedules import SCHEDULES, Schedule, SchedulesDue, SchedulesSet
from domain.ci.triggering import is_started_by, path_trigger
from domain.code.names import path_text
from domain.errors import KeyReused, TooLarge
from domain.events import Event, numbered
from domain.git.model import GIT, DefaultBranchSet, PackAdded, RefUpdated
from domain.git.names import BRANCHES, NO_OBJECT, TAGS, pull_ref
from domain.pulls import events as pulls
from domain.pulls.model import PULL
from domain.pulls.summary import Summary, summarise
from domain.repos.model import Repo
from domain.roles import Rank
from domain.workflows.filters import takes_paths
from domain.workflows.model import FOLDERS, Workflow
from runners.reactors import Reaction, Reactor
from store import log
from store.blobs import MissingBlob
from store.git import glimpse
from store.git.history import merge_base, peel
from store.git.reader import Reader

# A log in no more pieces than this is read quickly enough as it is.
MAX_PIECES = 8

_TOP_FOLDERS = {folder.partition("/")[0].encode() for folder in FOLDERS}

_ACTIONS: dict[type[Event], str] = {
    pulls.PullOpened: "opened",
    pulls.PullPushed: "synchronize",
    pulls.PullReopened: "reopened",
    pulls.PullEdited: "edited",
    pulls.PullRetargeted: "edited",
    pulls.PullClosed: "closed",
    pulls.PullMerged: "closed",
    pulls.ReviewRequested: "review_requested",
    pulls.CandidateBuilt: "checks_requested",
}


class _Occasion:
    """One event in one repository."""

    def __init__(self, reaction: Reaction, repo: Repo, reader: Reader) -> None:
        self._reaction = reaction
        self._record = reaction.record
        self._session = reaction.session
        self._repo = repo
        self._reader = reader

    async def of_git(self) -> None:
        event, state = GIT.decode(self._record), self._reader.state
        if isinstance(event, RefUpdated):
            is_pushed = event.ref.startswith((BRANCHES, TAGS)) and event.new != NO_OBJECT
            if event.imported or not is_pushed:
                return
            if await self._plainly_has_no_workflows(event.new):
                # If the branch has moved again, that move sees to its schedules.
                if event.ref == state.default_ref and event.new == state.refs.get(event.ref):
                    await self._set_schedules([])
                return
            commit: str | None = event.new
            if event.ref.startswith(TAGS):
                (commit,) = await peel(self._reader, (event.new,), state.version)
            if commit:
                origin = Origin("push", event.ref, commit, event.ref, "", before=event.old)
                await self._start_matching(origin)
        # An import sets the default branch too, and starts no schedule.
        if event.ref == state.default_ref and (
            isinstance(event, RefUpdated) or await self._has_had_runs()
        ):
            await self._take_schedules()

    async def of_pull(self) -> None:
        event, pull = PULL.decode(self._record), await self._pull_as_it_was()
        drafting = "converted_to_draft" if pull.draft else "ready_for_review"
        origin = Origin(
            event="pull_request",
            ref=pull_ref(pull.number, "head"),
            commit=pull.span.commit,
            source_ref=BRANCHES + pull.base,
            actor="",
            before=pull.span.base_commit,
            pull=pull.number,
            action=_ACTIONS.get(type(event), drafting),
            head_branch=pull.head,
            is_draft=pull.draft,
            is_merged=pull.state == "merged",
        )
        if isinstance(event, pulls.CandidateBuilt):
            queue = pull_ref(pull.number, "queue")
            origin = replace(
                origin, event="merge_group", ref=queue, commit=event.commit, before=event.onto
            )
        await self._start_matching(origin)

    async def of_schedules(self) -> None:
        due, state = SCHEDULES.decode(self._record), self._reader.state
        if state.default_ref is None or state.default_ref not in state.refs:
            return
        ref, commit = state.default_ref, state.refs[state.default_ref]
        workflows = {each.file: each for each in await read_workflows(self._reader, commit)}
        for schedule in due.schedules:
            if (workflow := workflows.get(schedule.file)) and schedule in _schedules(workflow):
                origin = Origin("schedule", ref, commit, ref, due.by, cron=schedule.cron.expression)
                origin = await with_commit(self._reader, origin)
                await self._start(workflow, origin, step=str(schedule.cron))

    async def _start_matching(self, origin: Origin) -> None:
        record = self._record
        # Or a workflow that pushes would start itself without end.
        if record.actor == CI.id:
            return
        workflows = await read_workflows(self._reader, origin.commit)
        if not workflows:
            return
        is_trusted = record.delegator is None and self._is_insider(record.actor)
        origin = replace(
            origin, actor=record.actor, delegator=record.delegator, is_trusted=is_trusted
        )
        origin = await with_commit(self._reader, origin)
        for workflow in workflows:
            if is_started_by(workflow, origin) and await self._touches_paths(workflow, origin):
                await self._start(workflow, origin)

    async def _start(self, workflow: Workflow, origin: Origin, step: str = "") -> None:
        request = StartRun(self._repo.id, origin, workflow)
        # Someone's role may have changed since a first try, whose run then stands.
        with suppress(KeyReused):
            await self._reaction.execute(START_RUN, request, workflow.file, step)

    def _is_insider(self, actor: str) -> bool:
        access = self._session.access
        person = access.directory.people.find(actor)
        is_writer = person and access.as_person(person).rank(self._repo.project_id) >= Rank.WRITER
        return actor == OPERATOR.id or bool(is_writer)

    async def _touches_paths(self, workflow: Workflow, origin: Origin) -> bool:
        """Where there is nothing to compare with, or too much, it runs."""
        trigger, reader = path_trigger(workflow, origin), self._reader
        if trigger is None:
            return True
        start = origin.before
        if origin.event != "push" or start == NO_OBJECT:
            is_default = origin.ref == reader.state.default_ref
            default_tip = (
                None if is_default else reader.state.refs.get(reader.state.default_ref or "")
            )
            base = default_tip if origin.event == "push" else start
            start = await merge_base(reader, base, origin.commit) if base else None
        if start is None:
            return True
        try:
            options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
            listed = await reader.git("diff-tree", *options, start, origin.commit)
        except TooLarge:
            return True
        changed = list(map(path_text, listed.split(b"\0")[:-1]))
        return await asyncio.to_thread(takes_paths, trigger, changed)

    async def _plainly_has_no_workflows(self, commit: str) -> bool:
        """Most pushes bring one small pack, just before their ref, and it tells without git."""
        stores, org, record = self._session.stores, self._session.org, self._record
        if record.version < 2:
            return False
        (before,) = await log.read_stream(
            stores.database, org, record.stream, after=record.version - 2, limit=1
        )
        added = GIT.decode(before)
        if not isinstance(added, PackAdded) or added.pack.size > glimpse.MAX_PACK_BYTES:
            return False
        try:
            (pack,) = await stores.blobs.read_small(org, [added.pack])
        except MissingBlob:
            # It has been compacted since.
            return False
        names = await asyncio.to_thread(glimpse.names_at_top, pack, commit)
        return names is not None and names.isdisjoint(_TOP_FOLDERS)

    async def _pull_as_it_was(self) -> Summary:
        """Just after the event, however far this reactor lags."""
        database, record = self._session.stores.database, self._record
        pull, version = None, 0
        while version < record.version:
            page = await log.read_stream(database, self._session.org, record.stream, after=version)
            for each in page[: record.version - version]:
                pull, version = summarise(pull, PULL.decode(each), each), each.version
        assert pull is not None
        return pull

    async def _has_had_runs(self) -> bool:
        return await self._session.snapshot.load(RUN, numbered(self._repo.id, 1)) is not None

    async def _take_schedules(self) -> None:
        state = self._reader.state
        tip = state.refs.get(state.default_ref or "")
        await self._set_schedules(await read_workflows(self._reader, tip) if tip else [])

    async def _set_schedules(self, workflows: list[Workflow]) -> None:
        schedules = tuple(each for workflow in workflows for each in _schedules(workflow))
        if schedules != (await self._session.snapshot.load(SCHEDULES, self._repo.id)).schedules:
            by = self._record.delegator or self._record.actor
            request = SetSchedules(self._repo.id, SchedulesSet(schedules, by))
            await self._reaction.execute(SET_SCHEDULES, request, step="schedules")


def _schedules(workflow: Workflow) -> list[Schedule]:
    trigger = (workflow.triggers or {}).get("schedule")
    return [Schedule(workflow.file, cron) for cron in trigger.crons] if trigger else []


async def _start_runs(reaction: Reaction) -> None:
    session, record = reaction.session, reaction.record
    repo = session.access.directory.repos.find(record.stream_id.partition("/")[0])
    if repo is None or repo.archived:
        return
    occasion = _Occasion(reaction, repo, await reader_of(session, repo))
    if GIT.holds(record):
        await occasion.of_git()
    elif PULL.holds(record):
        await occasion.of_pull()
    else:
        await occasion.of_schedules()


async def _compact_log(reaction: Reaction) -> None:
    lease = f"{reaction.record.stream_id}/{RUN.decode(reaction.record).job}"
    written = await reaction.session.snapshot.load(LOG, lease)
    if len(written.pieces) > MAX_PIECES + 2 * (written.size >> 20):
        await reaction.execute(COMPACT_LOG, NameLease(lease))


_OTHER_EVENTS = (RefUpdated, DefaultBranchSet, SchedulesDue, pulls.DraftSet)

TRIGGERS = Reactor("ci-triggers", _OTHER_EVENTS + tuple(_ACTIONS), _start_runs)
LOGS = Reactor("ci-logs", (JobFinished,), _compact_log)
