"""Shows and changes a project's policy."""

from datetime import date, timedelta
from typing import get_args

import msgspec
from msgspec.structs import replace

from commands.handlers import answers, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import Invalid, NotFound, TooLarge
from domain.issues.events import Priority
from domain.issues.vocabulary import NONE
from domain.projects.model import Project
from domain.sla import operations
from domain.sla.clock import METRIC_NAMES
from domain.sla.hours import read_hours, write_hours
from domain.sla.operations import EditPolicy, NameHolidays, SetTargets, TargetChange
from domain.sla.policy import POLICIES, Policy, PolicySet, Targets, check_policy, in_force
from domain.sla.spans import read_span, write_span
from domain.sla.views import Holiday, SlaPolicy, SlaTargets
from domain.zones import read_zone

MAX_DAYS_IN_A_ROW = 366
# Each is kept, since a clock runs by the policy of its time.
MAX_REVISIONS = 2000


class ProjectsPolicy(msgspec.Struct):
    project_id: str
    policy: Policy


async def _show(session: Session, shown: ProjectsPolicy) -> SlaPolicy:
    policy, prefix = shown.policy, session.access.directory.projects[shown.project_id].prefix
    priorities = [each for each in get_args(Priority) if each in policy.targets]
    return SlaPolicy(
        id=shown.project_id,
        ref=session.ref("issue/sla", prefix),
        web_url=session.web_url(f"/issues/sla?project={prefix}"),
        project=prefix,
        targets=[_show_targets(each, policy.targets[each]) for each in priorities],
        timezone=policy.calendar.zone,
        hours=write_hours(policy.calendar.week),
        at_risk_percent=policy.at_risk_percent,
        holidays=[Holiday(*each) for each in sorted(policy.calendar.holidays.items())],
    )


def _show_targets(priority: Priority, targets: Targets) -> SlaTargets:
    spans = {metric: write_span(span) for metric, span in targets.spans.items()}
    return SlaTargets(
        priority, spans.get("first_response"), spans.get("resolution"), targets.around_the_clock
    )


@answers(operations.SHOW_POLICY)
async def show(session: Session, project: Project, _: object) -> SlaPolicy:
    policy = in_force((await session.snapshot.load(POLICIES)).get(project.id))
    return await _show(session, ProjectsPolicy(project.id, policy))


async def _policy_of(tx: Transaction, project: Project) -> Policy:
    return in_force((await tx.load(POLICIES)).get(project.id))


async def _set(tx: Transaction, project: Project, policy: Policy) -> ProjectsPolicy:
    check_policy(policy)
    if policy != await _policy_of(tx, project):
        subject = tx.ref("issue/sla", project.prefix)
        policies = await tx.append(POLICIES, "", subject, PolicySet(project.id, policy))
        if len(policies[project.id]) > MAX_REVISIONS:
            raise TooLarge(f"A project's SLA policy may change at most {MAX_REVISIONS:,} times")
    return ProjectsPolicy(project.id, policy)


@decides(operations.EDIT_POLICY, present=_show)
async def edit(tx: Transaction, project: Project, request: EditPolicy) -> ProjectsPolicy:
    policy = await _policy_of(tx, project)
    calendar, targets = policy.calendar, dict(policy.targets)
    if request.timezone is not None:
        calendar = replace(calendar, zone=read_zone(request.timezone).key)
    if request.hours is not None:
        calendar = replace(calendar, week=read_hours(request.hours))
    for priority, change in (request.targets or {}).items():
        targets[priority] = _changed(priority, targets.get(priority) or Targets(), change)
    kept = {priority: each for priority, each in targets.items() if each.spans}
    percent = request.at_risk_percent or policy.at_risk_percent
    return await _set(tx, project, Policy(kept, calendar, percent))


def _changed(priority: Priority, targets: Targets, change: TargetChange) -> Targets:
    spans = {}
    for metric, name in METRIC_NAMES.items():
        typed, field = getattr(change, metric), f"The {name} target for {priority}"
        if span := targets.spans.get(metric) if typed is None else read_span(field, typed):
            spans[metric] = span
    asked = change.around_the_clock
    return Targets(spans, targets.around_the_clock if asked is None else asked)


@decides(operations.SET_TARGETS, present=_show)
async def set_targets(tx: Transaction, project: Project, request: SetTargets) -> ProjectsPolicy:
    is_new = request.priority not in (await _policy_of(tx, project)).targets
    if is_new and request.first_response is None and request.resolution is None:
        raise Invalid(f"Give {request.priority} a target for the first response or the resolution")
    change = TargetChange(request.first_response, request.resolution, request.around_the_clock)
    return await edit(tx, project, EditPolicy(project.id, targets={request.priority: change}))


@decides(operations.UNSET_TARGETS, present=_show)
async def unset_targets(
    tx: Transaction, project: Project, request: operations.NamePriority
) -> ProjectsPolicy:
    return await set_targets(tx, project, SetTargets(project.id, request.priority, NONE, NONE))


def _days(request: NameHolidays) -> list[date]:
    count = ((request.through or request.date) - request.date).days + 1
    if not 1 <= count <= MAX_DAYS_IN_A_ROW:
        raise Invalid(f"The last day must be {request.date} or within the year after it")
    return [request.date + timedelta(days=step) for step in range(count)]


def _with_holidays(policy: Policy, holidays: dict[date, str]) -> Policy:
    return replace(policy, calendar=replace(policy.calendar, holidays=holidays))


@decides(operations.ADD_HOLIDAYS, present=_show)
async def add_holidays(
    tx: Transaction, project: Project, request: operations.AddHolidays
) -> ProjectsPolicy:
    policy = await _policy_of(tx, project)
    holidays = policy.calendar.holidays | dict.fromkeys(_days(request), request.name.strip())
    return await _set(tx, project, _with_holidays(policy, holidays))


@decides(operations.REMOVE_HOLIDAYS, present=_show)
async def remove_holidays(
    tx: Transaction, project: Project, request: NameHolidays
) -> ProjectsPolicy:
    policy, days = await _policy_of(tx, project), set(_days(request))
    kept = {day: name for day, name in policy.calendar.holidays.items() if day not in days}
    if kept == policy.calendar.holidays:
        raise NotFound(f"A holiday on {request.date} was not found")
    return await _set(tx, project, _with_holidays(policy, kept))
