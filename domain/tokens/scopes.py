"""Scopes, which narrow a token. They derive from the names of capabilities, `AREA.ACTION`."""

from collections.abc import Collection, Iterable

from domain.errors import Invalid
from domain.roles import Capability

DEFAULT_SCOPES = ("write",)

# Each of these leads past any scope and any expiry: to a credential, or to a loss for good.
_BEYOND_SCOPES = ("credential.", "privacy.", "session.", "user.manage")
# Every client needs to know who it is, and which projects and tools it can name.
_IN_EVERY_SCOPE = ("user.identify", "project.read", "tool.use")


def scopes_allow(scopes: Collection[str], capability: Capability) -> bool:
    if capability.name in _IN_EVERY_SCOPE:
        return True
    if capability.name.startswith(_BEYOND_SCOPES):
        return False
    area, level = _scope_of(capability)
    enough = (level, "write", f"{area}:{level}", f"{area}:write")
    return any(scope in enough for scope in scopes)


def remedy(capability: Capability) -> str:
    if capability.name.startswith(_BEYOND_SCOPES):
        return "no scope does, so use the browser or `myelin auth login`"
    return f"it needs the scope {':'.join(_scope_of(capability))}"


def scopes_over(capabilities: Iterable[Capability]) -> list[str]:
    narrow = {
        ":".join(_scope_of(capability))
        for capability in capabilities
        if not capability.name.startswith((*_BEYOND_SCOPES, "user.identify", "tool.use"))
    }
    return ["read", "write", *sorted(narrow)]


def choose_scopes(asked: Iterable[str], known: Collection[str]) -> tuple[str, ...]:
    """Each item may hold several, parted by commas or spaces."""
    chosen = {scope for item in asked for scope in item.lower().replace(",", " ").split()}
    if unknown := chosen.difference(known):
        raise Invalid(f"There is no scope {min(unknown)}; there are {', '.join(known)}")
    if not chosen:
        raise Invalid(f"Choose at least one scope of {', '.join(known)}")
    return tuple(sorted(chosen))


def _scope_of(capability: Capability) -> tuple[str, str]:
    area, _, action = capability.name.partition(".")
    return area, "read" if action == "read" else "write"
