"""Which refs a push may move. Git, the browser and programs all come through here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec

from domain.blobs import Blob
from domain.git.model import (
    DefaultBranchSet,
    Finding,
    GitEvent,
    GitState,
    PackAdded,
    RefUpdate,
    RefUpdated,
    SecretsAllowed,
    moved,
)
from domain.git.names import BRANCHES, NO_OBJECT, PULLS, folders_of
from domain.repos.model import Repo, Rule
from domain.roles import Rank

ALLOW_SECRETS = "allow-secrets"
MAX_REFS = 1_000_000


class Inspection(msgspec.Struct, frozen=True):
    """What the quarantine found out about a push's objects."""

    pack: Blob | None = None
    refused: dict[str, str] = msgspec.field(default_factory=dict)
    # Any other move of an existing ref counts as a rewind, so a rule added meanwhile fails closed.
    fast_forwards: frozenset[str] = frozenset()
    allowed_secrets: list[Finding] = msgspec.field(default_factory=list)
    # For a branch, the heads of pull requests that its move brings into it.
    landed: dict[str, frozenset[str]] = msgspec.field(default_factory=dict)


@dataclass(frozen=True)
class Policy:
    repo: Repo
    default_ref: str | None
    pusher: Rank
    # A pull request that has met its requirements is landing.
    is_merge: bool = False

    def forbids_rewinding(self, ref: str) -> bool:
        return ref == self.default_ref or any(not r.allow_force_push for r in self._rules(ref))

    def objection(self, update: RefUpdate, is_fast_forward: bool) -> str | None:
        if self.repo.archived:
            return "the repository is archived"
        is_deletion = update.new == NO_OBJECT
        is_rewind = not (is_deletion or is_fast_forward or update.old in (NO_OBJECT, update.new))
        if update.ref == self.default_ref and (is_deletion or is_rewind):
            return f"the default branch cannot be {'deleted' if is_deletion else 'rewound'}"
        for rule in self._rules(update.ref):
            if rule.push == "nobody":
                return f"the rule {rule.pattern} lets nobody push here"
            if rule.push == "maintainers" and self.pusher < Rank.MAINTAINER:
                return f"the rule {rule.pattern} lets only maintainers push here"
            if rule.needs_pull_request and not (self.is_merge or is_deletion):
                if update.old != NO_OBJECT:
                    return f"the rule {rule.pattern} takes changes only through pull requests"
                if self.pusher < Rank.MAINTAINER:
                    return f"the rule {rule.pattern} lets only maintainers create it"
            if is_deletion and not rule.allow_delete:
                return f"the rule {rule.pattern} forbids deleting it"
            if is_rewind and not rule.allow_force_push:
                return f"the rule {rule.pattern} forbids rewinding it"
        return None

    def _rules(self, ref: str) -> Iterable[Rule]:
        return (rule for rule in self.repo.rules if rule.covers(ref))


def decide_push(
    state: GitState,
    policy: Policy,
    updates: Sequence[RefUpdate],
    atomic: bool,
    inspection: Inspection,
) -> tuple[list[GitEvent], dict[str, str]]:
    """The push's events, and the reason for each ref that it does not move."""
    refused = dict(inspection.refused)
    moves: list[RefUpdated] = []
    after = state
    # Deletions go first, so that one push can replace `a` with `a/b`.
    for update in sorted(updates, key=lambda update: update.new != NO_OBJECT):
        reason = (
            refused.get(update.ref)
            or _clash(after, update)
            or policy.objection(update, update.ref in inspection.fast_forwards)
        )
        if reason:
            refused[update.ref] = reason
        elif update.old != update.new:
            after = moved(after, update.ref, update.new)
            moves.append(RefUpdated(update.ref, update.old, update.new))

    if atomic and refused:
        return [], {update.ref: "atomic push failed" for update in updates} | refused
    events: list[GitEvent] = []
    if moves and inspection.allowed_secrets:
        events.append(SecretsAllowed(inspection.allowed_secrets))
    if moves and inspection.pack:
        events.append(PackAdded(inspection.pack))
    events += moves
    if state.default_ref is None and (first := _first_branch(move.ref for move in moves)):
        events.append(DefaultBranchSet(first))
    return events, refused


def _clash(state: GitState, update: RefUpdate) -> str | None:
    if update.ref.startswith(PULLS):
        return f"{PULLS} belongs to this server's own pull requests"
    if (state.refs.get(update.ref) or NO_OBJECT) != update.old:
        return "the ref has moved; fetch first"
    if update.new == NO_OBJECT:
        return None
    if update.old == NO_OBJECT and len(state.refs) >= MAX_REFS:
        return f"a repository may have at most {MAX_REFS:,} refs; delete some"
    if state.folders.get(update.ref):
        return f"other refs lie under {update.ref}/"
    clash = next((folder for folder in folders_of(update.ref) if folder in state.refs), None)
    return f"{clash} exists" if clash else None


def _first_branch(refs: Iterable[str]) -> str | None:
    """A first push of many branches lists them by name, which says nothing of their standing."""
    branches = [ref for ref in refs if ref.startswith(BRANCHES)]
    customary = [BRANCHES + name for name in ("main", "master", "trunk", "develop")]
    return next((ref for ref in [*customary, *branches] if ref in branches), None)
