"""The names by which an organisation's objects are known outside it."""

import re
from typing import Annotated

import msgspec

from domain.errors import NotFound
from domain.inputs import rule

# An organisation's name is the first segment of its pages' paths, beside these.
RESERVED_NAMES = frozenset(
    {"api", "auth", "git", "join", "mcp", "metrics", "readyz", "sign-in", "sign-out", "static"}
)

Handle = Annotated[
    str,
    rule(
        "must be 1 to 39 letters, digits, dots, hyphens or underscores, and start and end with "
        "a letter or digit",
        r"^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$(?!\n)",
        39,
    ),
]

_REF = re.compile(r"myelin://(?P<organisation>[^/]+)/(?P<kind>[^/]+/[^/]+)/(?P<name>.+)")


class Organisation(msgspec.Struct, frozen=True):
    id: str
    name: str

    @property
    def project_id(self) -> None:
        return None

    def ref(self, kind: str, name: str) -> str:
        """For example `ref("issue/issue", "DX-1")`."""
        return f"myelin://{self.name}/{kind}/{name}"

    @property
    def own_ref(self) -> str:
        return self.ref("identity/organisation", self.name)

    def unref(self, kind: str, locator: str) -> str:
        """The name inside a ref of this kind. Anything that is not a ref is already a name."""
        parts = _REF.fullmatch(locator)
        if parts is None:
            return locator
        if (parts["organisation"], parts["kind"]) != (self.name, kind):
            raise NotFound(f"{locator} was not found")
        return parts["name"]
