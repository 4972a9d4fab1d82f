from functools import partial

from cli.derived import add_verb, run_printing
from cli.layout import Group
from cli.output import details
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
        add_verb(
            verbs, operation, partial(run_printing, operation, _print_policy), without=("targets",)
        )


def _print_policy(policy: SlaPolicy) -> None:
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
    print(inert("\n\n".join(filter(None, sections))))


def _in_words(targets: SlaTargets) -> str:
    parts = (
        targets.first_response and f"first response in {targets.first_response}",
        targets.resolution and f"resolution in {targets.resolution}",
        "around the clock" if targets.around_the_clock else None,
    )
    return ", ".join(filter(None, parts))
