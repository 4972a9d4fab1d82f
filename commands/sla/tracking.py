"""Keeps an issue's clocks and its one timer, inside the command that changes the issue."""

from collections.abc import Sequence
from datetime import datetime

from commands.handlers import as_it_is, decides
from commands.sla.alerts import alert
from commands.timers import Firing, timer
from commands.transaction import Transaction
from domain.access import OPERATOR
from domain.issues.events import ClockEvent, CommentCreated, IssueEvent
from domain.issues.locating import IssueKey, key_of
from domain.issues.model import IssueState
from domain.issues.thread import ISSUE, Thread
from domain.sla import timekeeping
from domain.sla.clock import METRIC_NAMES
from domain.sla.operations import UPDATE_CLOCKS
from domain.sla.policy import POLICIES


async def track_new_issue(tx: Transaction, thread: Thread) -> Thread:
    revisions = (await tx.load(POLICIES)).get(thread.issue.project_id)
    if not revisions:
        return thread
    events = timekeeping.start_clocks(thread.issue, list(METRIC_NAMES), revisions, tx.now)
    return await _record(tx, thread, events)


async def track_changes(
    tx: Transaction, before: IssueState, thread: Thread, happened: Sequence[IssueEvent]
) -> Thread:
    revisions = (await tx.load(POLICIES)).get(before.project_id)
    if not (revisions and any(map(timekeeping.concerns_clocks, happened))):
        return thread
    has_commented = any(isinstance(event, CommentCreated) for event in happened)
    has_closed = before.state == "open" and thread.issue.state == "closed"
    # The promise is of a person's attention.
    is_responder = tx.access.authority is None and tx.access.person.id != before.reporter
    is_response = (has_commented or has_closed) and is_responder
    events = timekeeping.follow_changes(before, thread, is_response, revisions, tx.now)
    return await _record(tx, thread, events)


@timer("sla")
async def alarms(tx: Transaction, firing: Firing) -> None:
    # Another process's clock may be a little behind the one that found the timer due.
    await _catch_up(tx, firing.identity, max(tx.now, firing.at))


@decides(UPDATE_CLOCKS, present=as_it_is)
async def update_clocks(tx: Transaction, key: IssueKey, _: object) -> bool:
    return await _catch_up(tx, key.stream_id, tx.now)


async def _catch_up(tx: Transaction, stream_id: str, now: datetime) -> bool:
    thread = await tx.load(ISSUE, stream_id)
    assert thread is not None
    revisions = (await tx.load(POLICIES))[thread.issue.project_id]
    keepers = timekeeping.catch_up(thread.issue, revisions, now)
    events = [event for keeper in keepers for event in keeper.events]
    await _record(tx, thread, events)
    return bool(events)


async def _record(tx: Transaction, thread: Thread, events: Sequence[ClockEvent]) -> Thread:
    if not events:
        return thread
    # A breach is nobody's act, whoever's command came upon it.
    tx = tx.acting_as(tx.access.as_person(OPERATOR))
    before, stream_id = thread.issue, thread.issue.stream_id
    subject = tx.ref("issue/issue", key_of(tx.access, before))
    after = await tx.append(ISSUE, stream_id, subject, *events)
    assert after is not None
    soonest = min(filter(None, (clock.next_alarm for clock in after.issue.clocks)), default=None)
    if soonest and not before.clocks:
        alarms.start(tx, stream_id, subject, soonest)
    elif soonest:
        await alarms.set(tx, stream_id, subject, soonest)
    elif before.clocks:
        await alarms.cancel(tx, stream_id)
    await alert(tx, subject, before, after.issue)
    return after
