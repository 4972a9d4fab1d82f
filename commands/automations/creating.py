"""Creating an automation, and refusing one that could not do what it says."""

from collections.abc import Sequence
from difflib import get_close_matches

from commands.automations.presenting import present_rule
from commands.automations.sources import ADMITTED
from commands.automations.subjects import Admitted
from commands.handlers import decides_after
from commands.hosted.lifecycle import require_provider
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.agents.granting import choose_caveats, require_scopes_for_runs
from domain.agents.model import AgentState, require_unretired
from domain.agents.operations import FoundAgent
from domain.agents.runs import Caveats
from domain.automations.model import AUTOMATION_REF, AUTOMATIONS, AutomationCreated, Trigger
from domain.automations.operations import CREATE_AUTOMATION, CreateAutomation
from domain.automations.where import parse_where
from domain.errors import Conflict, Invalid, TooLarge
from domain.git.names import BRANCHES, is_valid_ref
from domain.hosted.model import Limits
from domain.hosted.scripts import read_script
from domain.tools.catalogue import TOOLS

MAX_FOR_A_PERSON = 200
# The organisation's stream keeps the disabled ones too, for their firings' sake.
MAX_EVER_FOR_A_PERSON = 5000

_REPO_CAVEAT = "repo:"
# Only its project sees these, even of a public repository.
_FOR_MEMBERS = ("ci.", "git.pr.", "git.comment.")
_TOOLS_IN_REPOS = ("git.", "ci.", "search.")


async def _check(session: Session, _: FoundAgent, request: CreateAutomation) -> CreateAutomation:
    if request.script:
        read_script(request.script)
    else:
        require_provider(session.stores.settings)
    if request.where is not None:
        parse_where(request.where)
    return request


@decides_after(CREATE_AUTOMATION, _check, present_rule)
async def create(tx: Transaction, found: FoundAgent, request: CreateAutomation) -> str:
    agent, admitted = found.agent, _event(request.event, request.subject_type)
    require_unretired(agent)
    if agent.runtime != "hosted":
        raise Conflict(f"{agent.name} is an external agent. Create one with --runtime hosted")
    rules = await tx.load(AUTOMATIONS)
    own = [each for each in rules if each.owner == agent.person]
    if len(own) >= MAX_EVER_FOR_A_PERSON:
        raise TooLarge(
            f"You may make at most {MAX_EVER_FOR_A_PERSON:,} automations, disabled ones included"
        )
    if sum(each.status != "disabled" for each in own) >= MAX_FOR_A_PERSON:
        raise Conflict(f"You have {MAX_FOR_A_PERSON} automations; disable one first")
    caveats = _caveats(tx.access, agent, admitted, request)
    created = AutomationCreated(
        id=tx.new_id(),
        trigger=Trigger(
            event=admitted.name,
            subject_type=admitted.subject.type,
            repo=caveats.repo if admitted.subject.has_repo else None,
            branch=request.branch and _branch(admitted, request.branch),
            where=tx.seal(request.where.strip(), AUTOMATIONS, "") if request.where else None,
        ),
        agent=agent.id,
        task=tx.seal(request.task.strip(), AUTOMATIONS, ""),
        caveats=caveats,
        limits=Limits(request.budget_minor_units, request.max_turns, request.max_minutes * 60),
        max_firings=request.max_firings,
        needs_approval=request.require_human_approval,
        script=tx.seal(request.script, AUTOMATIONS, "") if request.script else None,
    )
    await tx.append(AUTOMATIONS, "", tx.ref(AUTOMATION_REF, created.id), created)
    return created.id


def _event(typed: str, subject_type: str | None) -> Admitted:
    name = typed.strip().lower()
    if name not in ADMITTED:
        close = get_close_matches(name, ADMITTED, n=1, cutoff=0.85)
        raise Invalid(
            f"{name[:80]} could never fire an automation: there is no such event, or Myelin cannot "
            "check who may see its subject. "
            + (f"Did you mean {close[0]}?" if close else "See `myelin automation events`")
        )
    wanted = ADMITTED[name].subject.type
    if subject_type is None and name.count(".") == 1:
        raise Invalid(f"{name} does not name its subject's type; add --subject-type {wanted}")
    if subject_type is not None and subject_type.strip().lower() != wanted:
        raise Invalid(f"The subject type of {name} is {wanted}, so this could never fire")
    return ADMITTED[name]


def _branch(admitted: Admitted, typed: str) -> str:
    if not admitted.subject.has_branch:
        raise Invalid(f"{admitted.name} has no branch, so with --branch this could never fire")
    name = typed.strip().removeprefix(BRANCHES)
    if name.startswith("refs/") or not is_valid_ref((BRANCHES + name).encode()):
        raise Invalid("branch must be one branch's name. For tags or ranges, use --where")
    return BRANCHES + name


def _caveats(
    access: Access, agent: AgentState, admitted: Admitted, request: CreateAutomation
) -> Caveats:
    typed = [each.strip() for each in request.caveat]
    named = [each[len(_REPO_CAVEAT) :] for each in typed if each.lower().startswith(_REPO_CAVEAT)]
    repos = {access.find_repo(name).id for name in (*named, *filter(None, [request.repo]))}
    if len(repos) > 1:
        raise Invalid("These caveats conflict: a run can be kept to only one repository")
    capabilities = [each for each in typed if not each.lower().startswith(_REPO_CAVEAT)]
    caveats = choose_caveats(access, agent, capabilities, next(iter(repos), None))
    tools = _kept_tools(access, agent, caveats.capabilities)
    if caveats.repo and admitted.name.startswith(_FOR_MEMBERS):
        access.find_members_repo(caveats.repo)
    reads_repos = any(name.startswith(_TOOLS_IN_REPOS) for name in tools)
    if caveats.repo and not (admitted.subject.has_repo or reads_repos):
        raise Invalid(
            f"A repository would narrow nothing: {admitted.name} has none, and the run would have "
            "no tool that reaches one"
        )
    return caveats


def _kept_tools(access: Access, agent: AgentState, capabilities: Sequence[str]) -> list[str]:
    declared = (TOOLS[name] for name in agent.tools if name in TOOLS)
    kept = [
        each
        for each in declared
        if not capabilities or each.operation.capability.name in capabilities
    ]
    used = {one for each in kept for one in each.capabilities}
    if idle := set(capabilities) - {capability.name for capability in used}:
        raise Invalid(f"The caveat {min(idle)} would mean nothing: the others leave no tool for it")
    require_scopes_for_runs(access, used)
    return [each.name for each in kept]
