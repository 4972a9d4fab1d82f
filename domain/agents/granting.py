"""Works out a run's access: its human's, cut down to the agent's tools and the run's caveats."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from domain.access import Access, Directory
from domain.agents.authority import Authority, RunCredential
from domain.agents.model import AgentState
from domain.agents.run_operations import RUN_AGENTS
from domain.agents.runs import Caveats, RunState
from domain.errors import Invalid
from domain.refs import Organisation
from domain.roles import Capability
from domain.tokens.model import Token
from domain.tools.catalogue import TOOLS


def why_void(directory: Directory, run: RunState, token: Token | None, now: datetime) -> str | None:
    """Why nothing may be done in the run's name any more, not even what it left waiting."""
    agent = directory.agents[run.agent]
    person = directory.people[agent.person]
    if run.status not in ("running", "finished"):
        return run.reason
    if run.position < agent.runs_since:
        return f"the agent was {'retired' if agent.status == 'retired' else 'suspended'}"
    if not person.active or run.position < person.credentials_since:
        return f"the access of {person.name} was ended"
    if token and not token.is_honoured(directory.people, now):
        return "the sign-in that began it has ended"
    return None


def grant(
    organisation: Organisation,
    directory: Directory,
    run: RunState,
    token: Token | None,
    credential: RunCredential,
) -> Access:
    agent = directory.agents[run.agent]
    tools, capabilities = _narrowed(agent.tools, run.caveats.capabilities, credential.tool)
    authority = Authority(agent, run, tools, capabilities, credential.tool, credential.gate)
    access = Access(organisation, directory, directory.people[agent.person], token, authority)
    return access.with_directory(directory)


@lru_cache(maxsize=1024)
def _narrowed(
    given: tuple[str, ...], caveats: tuple[str, ...], calling: str
) -> tuple[frozenset[str], frozenset[str]]:
    needs = {name: TOOLS[name].operation.capability.name for name in given if name in TOOLS}
    tools = frozenset(name for name in needs if not caveats or needs[name] in caveats)
    capabilities = {needs[name] for name in tools}
    if calling in tools:
        capabilities |= {capability.name for capability in TOOLS[calling].tool.also}
    return tools, frozenset(capabilities.intersection(caveats) if caveats else capabilities)


def choose_caveats(
    human: Access, agent: AgentState, capabilities: Iterable[str], repo: str | None
) -> Caveats:
    """Refuses a capability that none of the agent's tools uses, since it would mean nothing."""
    declared = [TOOLS[name] for name in agent.tools if name in TOOLS]
    used = {one.name for each in declared for one in each.capabilities}
    chosen = tuple(sorted({capability.strip().lower() for capability in capabilities}))
    if idle := set(chosen) - used:
        raise Invalid(
            f"No tool of {agent.name} uses {min(idle)[:60]}; they use {', '.join(sorted(used))}"
        )
    if chosen and not _narrowed(agent.tools, chosen, "")[0]:
        raise Invalid(f"These caveats leave {agent.name} no tool")
    return Caveats(chosen, human.find_repo(repo).id if repo else None)


def require_scopes_for_runs(access: Access, capabilities: Iterable[Capability]) -> None:
    """Hosted runs outlast the token that sets them up, and must not do more than it could."""
    for capability in (RUN_AGENTS, *capabilities):
        if access.token and not access.token.allows(capability):
            access.require(capability, access.organisation)
