"""A repository's refs and packs."""

from datetime import datetime
from functools import reduce

import msgspec
from msgspec.structs import replace
from rpds import HashTrieMap, HashTrieSet

from domain.blobs import Blob
from domain.errors import Invalid
from domain.events import Event, Record, StreamKind
from domain.git.names import BRANCHES, NO_OBJECT, PULLS, folders_of


class RefUpdate(msgspec.Struct, frozen=True):
    ref: str
    old: str
    new: str


class PackAdded(Event, frozen=True, tag="git.pack.added"):
    pack: Blob


class RefUpdated(Event, frozen=True, tag="git.ref.updated", omit_defaults=True):
    ref: str
    old: str
    new: str
    # History that is being moved in, which must start nothing.
    imported: bool = False


class CommitApproved(Event, frozen=True, tag="git.commit.approved"):
    """A person trusts what an agent pushed with CI's secrets."""

    commit: str


class DefaultBranchSet(Event, frozen=True, tag="git.repo.default_branch_set"):
    ref: str


class PacksCompacted(Event, frozen=True, tag="git.pack.compacted"):
    replaced: list[str]
    pack: Blob


class Finding(msgspec.Struct, frozen=True):
    """Where a credential is. Never the credential itself."""

    kind: str
    commit: str
    path: str
    line: int


class SecretsAllowed(Event, frozen=True, tag="git.repo.secrets_allowed"):
    findings: list[Finding]


GitEvent = (
    PackAdded | RefUpdated | DefaultBranchSet | PacksCompacted | SecretsAllowed | CommitApproved
)

REMEMBERED = 50


class Allowance(msgspec.Struct, frozen=True):
    finding: Finding
    actor: str
    at: datetime


class GitState(msgspec.Struct, frozen=True):
    refs: "HashTrieMap[str, str]"
    # How many refs lie under each folder, since git forbids a name that is both.
    folders: "HashTrieMap[str, int]"
    packs: "HashTrieMap[str, Blob]"
    default_ref: str | None = None
    pushed_at: datetime | None = None
    version: int = 0
    # How often a ref has moved, and the last refs to do so: enough to patch a listing of them.
    moves: int = 0
    last_moved: tuple[str, ...] = ()
    last_allowed: tuple[Allowance, ...] = ()
    # Tips that hold an agent's work for which no person has vouched.
    unapproved: "HashTrieSet[str]" = msgspec.field(default_factory=HashTrieSet)


def evolve(state: GitState, event: GitEvent, record: Record) -> GitState:
    state = replace(state, version=record.version)
    match event:
        case PackAdded(pack):
            return replace(state, packs=state.packs.insert(pack.id, pack))
        case PacksCompacted(replaced, pack):
            packs = reduce(HashTrieMap.remove, replaced, state.packs)
            return replace(state, packs=packs.insert(pack.id, pack))
        case DefaultBranchSet(ref):
            return replace(state, default_ref=ref)
        case RefUpdated(ref, _, new):
            return replace(
                moved(state, ref, new),
                pushed_at=record.at,
                moves=state.moves + 1,
                last_moved=(*state.last_moved, ref)[-REMEMBERED:],
                unapproved=_unapproved_after(state, event, record),
            )
        case CommitApproved(commit):
            return replace(state, unapproved=state.unapproved.discard(commit))
        case SecretsAllowed(findings):
            allowed = (Allowance(finding, record.actor, record.at) for finding in findings)
            return replace(state, last_allowed=(*state.last_allowed, *allowed)[-REMEMBERED:])


def _unapproved_after(state: GitState, move: RefUpdated, record: Record) -> "HashTrieSet[str]":
    """A person's push on top of an agent's vouches for it only on the default branch."""
    default_tip = state.refs.get(state.default_ref or "")
    if move.ref.startswith(PULLS) or move.new in (NO_OBJECT, default_tip):
        return state.unapproved
    if record.delegator is None and move.ref == state.default_ref:
        return state.unapproved.discard(move.new)
    if record.delegator is not None or move.old in state.unapproved:
        return state.unapproved.insert(move.new)
    return state.unapproved


def moved(state: GitState, ref: str, new: str) -> GitState:
    refs = state.refs.discard(ref) if new == NO_OBJECT else state.refs.insert(ref, new)
    folders = state.folders
    if change := len(refs) - len(state.refs):
        for folder in folders_of(ref):
            folders = folders.insert(folder, (folders.get(folder) or 0) + change)
    return replace(state, refs=refs, folders=folders)


GIT = StreamKind("git", GitEvent, GitState(HashTrieMap(), HashTrieMap(), HashTrieMap()), evolve)


def set_default_branch(state: GitState, branch: str) -> list[GitEvent]:
    ref = BRANCHES + branch
    if ref not in state.refs:
        raise Invalid(f"default_branch must be a branch that exists, and {branch} does not")
    return [] if ref == state.default_ref else [DefaultBranchSet(ref)]
