"""An immutable collection whose members are found by id or by unique name."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Generic, Protocol, Self, TypeVar

from rpds import HashTrieMap


class Named(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def handle(self) -> str: ...


Member = TypeVar("Member", bound=Named)


@dataclass(frozen=True)
class Register(Generic[Member]):
    """Names ignore letter case. A change shares structure, so it does not grow with the size."""

    _by_id: "HashTrieMap[str, Member]" = field(default_factory=HashTrieMap)
    _id_by_handle: "HashTrieMap[str, str]" = field(default_factory=HashTrieMap)

    def __getitem__(self, identity: str) -> Member:
        return self._by_id[identity]

    def __iter__(self) -> Iterator[Member]:
        return iter(self._by_id.values())

    def find(self, id_or_handle: str) -> Member | None:
        folded = id_or_handle.lower()
        return self._by_id.get(folded) or self._by_id.get(self._id_by_handle.get(folded) or "")

    def put(self, member: Member) -> Self:
        rest = self.without(member.id)
        return replace(
            rest,
            _by_id=rest._by_id.insert(member.id, member),
            _id_by_handle=rest._id_by_handle.insert(member.handle.lower(), member.id),
        )

    def without(self, identity: str) -> Self:
        member = self._by_id.get(identity)
        if member is None:
            return self
        return replace(
            self,
            _by_id=self._by_id.remove(identity),
            _id_by_handle=self._id_by_handle.remove(member.handle.lower()),
        )
