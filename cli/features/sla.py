from argparse import Namespace
from functools import partial

import msgspec

from cli.connection import connect
from cli.derived import AnyOperation, add_verb, send
from cli.layout import Group
from cli.output import details, print_json
from cli.verbs import Verbs
from client.terminal import inert
from domain.sla import operations
from domain.sla.views import SlaPolicy, SlaTargets

SLA_VERBS = Group("sla", "Set how soon a project's issues must be answered and resolved")
HOLIDAY_VERBS = Group("sla holiday", "Manage the days on which no time counts")


def add_verbs(verbs: Verbs) -> None:
    for operation in (
        operations.SHOW_POLICY,
        operations.EDIT_POLICY,
        operations.SET_TARGETS,
        operations.UNSET_TARGETS,
        operations.ADD_HOLIDAYS,
        operations.REMOVE_HOLIDAYS,
    ):
        add_verb(verbs, operation, partial(_run, operation), without=("targets",))


def _run(operation: AnyOperation, arguments: Namespace) -> None:
    response = send(connect(arguments), operation, arguments)
    if getattr(arguments, "json", False):
        return print_json(response)
    policy = msgspec.json.decode(response, type=SlaPolicy)
    calendar = {
        "project": policy.project,
        "hours": f"{policy.hours} ({policy.timezone})",
        "at risk": f"from {policy.at_risk_percent}% of a target",
    }
    targets: dict[str, str] = {each.priority: _in_words(each) for each in policy.targets}
    sections = [
        details(calendar),
        details(targets) if targets else "No targets. Set one: myelin sla set high --resolution 8h",
        "\n".join(f"{each.date}  {each.name}" for each in policy.holidays),
    ]
    return print(inert("\n\n".join(filter(None, sections))))


def _in_words(targets: SlaTargets) -> str:
    parts = (
        targets.first_response and f"first response in {targets.first_response}",
        targets.resolution and f"resolution in {targets.resolution}",
        "around the clock" if targets.around_the_clock else None,
    )
    return ", ".join(filter(None, parts))
