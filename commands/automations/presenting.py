"""Finds automations, firings and results, each for its owner alone."""

from commands.access import Streams
from commands.automations.firing import load_firing
from commands.automations.sources import ADMITTED
from commands.handlers import answers
from commands.hosted.results import has_trace, is_erased, show_result
from commands.references.registry import Described, describe, locate
from commands.session import Session
from domain.access import Access
from domain.agents.runs import RUN_REF
from domain.automations import operations
from domain.automations.firings import TALLY, FiringState
from domain.automations.model import AUTOMATION_REF, AUTOMATIONS, PROBLEM, Occasion, Rule
from domain.automations.operations import (
    Automation,
    EventKind,
    Firing,
    ListAutomations,
    ListFirings,
    NameAutomation,
    NameResult,
    Problem,
)
from domain.errors import NotFound
from domain.events import numbered
from domain.gates.model import GATE
from domain.git.names import BRANCHES
from domain.hosted.model import HOSTED, Hosted
from domain.hosted.operations import Result
from domain.operations import Page
from projections.projection import NEWEST


async def find_rule(streams: Streams, access: Access, request: NameAutomation) -> Rule:
    name = access.organisation.unref(AUTOMATION_REF, request.automation.strip())
    rule = (await streams.load(AUTOMATIONS)).find(name)
    if rule is None or rule.owner != access.person.id:
        raise NotFound(f"Automation {request.automation} was not found")
    return rule


async def find_result(streams: Streams, access: Access, request: NameResult) -> Hosted:
    rule = await find_rule(streams, access, request)
    run = access.organisation.unref(RUN_REF, request.run.strip()).lower()
    hosted = await streams.load(HOSTED, run)
    if hosted is None or hosted.begun.context.get("automation") != rule.id:
        raise NotFound(f"Run {request.run} was not found")
    return hosted


def _result_path(hosted: Hosted) -> str:
    return f"/automations/{hosted.begun.context['automation']}/runs/{hosted.id}"


async def _still_seen(session: Session, occasion: Occasion) -> Described | None:
    target = locate(session.access, occasion.seen_through)
    return (await describe(session, [target])).get(target) if target else None


async def _last_problem(session: Session, rule: Rule) -> Problem | None:
    met = await session.snapshot.load(PROBLEM, rule.id)
    if met is None:
        return None
    message = await session.snapshot.open(met.message, PROBLEM.stream(rule.id))
    occasion = met.occasion
    subject = occasion.subject if await _still_seen(session, occasion) else None
    return Problem(message, occasion.event, occasion.position, subject, occasion.at)


def _repo_name(access: Access, repo_id: str) -> str:
    try:
        return access.find_repo(repo_id).name
    except NotFound:
        return repo_id


async def _show_rule(session: Session, rule: Rule) -> Automation:
    made, snapshot, access = rule.made, session.snapshot, session.access
    trigger, tally = made.trigger, await snapshot.load(TALLY, rule.id)
    is_exhausted = rule.status != "disabled" and tally.count >= made.max_firings
    return Automation(
        id=rule.id,
        ref=session.ref(AUTOMATION_REF, rule.id),
        web_url=session.web_url(f"/automations/{rule.id}"),
        status="exhausted" if is_exhausted else rule.status,
        event=trigger.event,
        subject_type=trigger.subject_type,
        repo=made.caveats.repo and _repo_name(access, made.caveats.repo),
        branch=trigger.branch and trigger.branch.removeprefix(BRANCHES),
        where=await snapshot.open(trigger.where, AUTOMATIONS.stream()) if trigger.where else None,
        run_as=made.agent,
        agent=access.directory.agents[made.agent].name,
        task=await snapshot.open(made.task, AUTOMATIONS.stream()),
        script=await snapshot.open(made.script, AUTOMATIONS.stream()) if made.script else None,
        caveats=made.caveats.capabilities,
        require_human_approval=made.needs_approval,
        budget_minor_units=made.limits.budget,
        max_turns=made.limits.turns,
        max_minutes=made.limits.seconds // 60,
        max_firings=made.max_firings,
        firings=tally.count,
        cost_minor_units=tally.spent,
        last_error=await _last_problem(session, rule),
        created_at=rule.created_at,
    )


async def present_rule(session: Session, identity: str) -> Automation:
    return await _show_rule(session, (await session.snapshot.load(AUTOMATIONS))[identity])


async def show_firing(session: Session, firing: FiringState) -> Firing:
    fired, snapshot = firing.fired, session.snapshot
    seen = await _still_seen(session, fired.occasion)
    gate = await snapshot.load(GATE, fired.gate) if fired.gate else None
    hosted = await snapshot.load(HOSTED, firing.run) if firing.run else None
    decider = gate.decided_by if gate else None
    is_running = firing.status == "running"
    parked_at = hosted.parked_at if hosted and is_running else None
    shown = Firing(
        id=firing.name,
        automation=fired.automation,
        status="parked" if parked_at else firing.status,
        reason=firing.reason,
        event=fired.occasion.event,
        subject=fired.occasion.subject if seen else None,
        subject_title=seen.title if seen else None,
        subject_url=session.web_url(seen.path) if seen else None,
        gate=f"gate:{parked_at}" if parked_at else gate.name if gate else None,
        decided_by=decider and session.access.directory.name_of(decider),
        run=firing.run,
        result="none",
        web_url=session.web_url(_result_path(hosted)) if hosted else None,
        cost_minor_units=hosted.spent if hosted else 0,
        budget_held_minor_units=max(hosted.budget_left, 0) if hosted and is_running else 0,
        fired_at=firing.fired_at,
        ended_at=firing.closed_at,
    )
    if hosted and await is_erased(session, hosted):
        shown.result = "erased"
    elif hosted and await has_trace(session, hosted):
        shown.result = "available"
    return shown


async def present_result(session: Session, run: str) -> Result:
    hosted = await session.snapshot.load(HOSTED, run)
    assert hosted is not None
    return await show_result(session, hosted, _result_path(hosted))


@answers(operations.SHOW_AUTOMATION)
async def show(session: Session, _: object, request: NameAutomation) -> Automation:
    return await _show_rule(session, await find_rule(session.snapshot, session.access, request))


@answers(operations.LIST_AUTOMATIONS)
async def list_rules(session: Session, _: object, request: ListAutomations) -> Page[Automation]:
    before, me = int(request.cursor or NEWEST), session.access.person.id
    rules = await session.snapshot.load(AUTOMATIONS)
    own = [rule for rule in rules if rule.owner == me and rule.position < before]
    shown = sorted(own, key=lambda rule: -rule.position)[: request.limit]
    cursor = str(shown[-1].position) if len(own) > len(shown) else None
    return Page([await _show_rule(session, rule) for rule in shown], cursor)


@answers(operations.LIST_FIRINGS)
async def history(session: Session, _: object, request: ListFirings) -> Page[Firing]:
    snapshot = session.snapshot
    rule = await find_rule(snapshot, session.access, request)
    newest = min((await snapshot.load(TALLY, rule.id)).count, int(request.cursor or NEWEST) - 1)
    numbers = range(newest, max(newest - request.limit, 0), -1)
    firings = [await load_firing(snapshot, numbered(rule.id, number)) for number in numbers]
    cursor = str(numbers[-1]) if numbers and numbers[-1] > 1 else None
    return Page([await show_firing(session, firing) for firing in firings], cursor)


@answers(operations.SHOW_RESULT)
async def result(session: Session, _: object, request: NameResult) -> Result:
    hosted = await find_result(session.snapshot, session.access, request)
    return await present_result(session, hosted.id)


@answers(operations.LIST_EVENTS)
async def list_events(_: Session, __: object, ___: object) -> Page[EventKind]:
    return Page(
        [
            EventKind(
                name=name,
                subject_type=each.subject.type,
                payload=sorted({*each.own_fields, *each.subject.adds}),
                takes_repo=each.subject.has_repo,
                takes_branch=each.subject.has_branch,
            )
            for name, each in sorted(ADMITTED.items())
        ]
    )
