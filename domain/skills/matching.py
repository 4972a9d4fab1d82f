"""Whether two observations are of one procedure, by the words that they share."""

from collections.abc import Iterable

from domain.search.words import is_unspaced, runs_of, terms_to_find

# Twice the shared terms, over the terms of both.
LEAST_OVERLAP = 0.6
# A rollback shares most words with its rollout, and must not vanish into that one's skill.
LEAST_OVERLAP_AT_HIGH_STAKES = 0.85
# Cutting a word short joins its forms in most languages, and needs to know none of them.
STEM_LENGTH = 5

_FILLERS = frozenset(
    [
        "a",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "by",
        "for",
        "from",
        "in",
        "into",
        "is",
        "it",
        "its",
        "of",
        "on",
        "or",
        "that",
        "the",
        "then",
        "this",
        "to",
        "was",
        "were",
        "with",
    ]
)


def terms_of(title: str, summary: str) -> set[str]:
    terms: set[str] = set()
    for run in runs_of(f"{title}\n{summary}"):
        if is_unspaced(run):
            terms.update(terms_to_find(run))
        elif run not in _FILLERS:
            terms.add(run[:STEM_LENGTH] if run.isalpha() else run)
    # A text of symbols alone is like only itself.
    return terms or {title}


def most_alike(
    terms: frozenset[int], known: Iterable[tuple[str, frozenset[int]]], least: float
) -> str | None:
    best, overlap = None, 0.0
    for identity, theirs in known:
        shared = 2 * len(terms & theirs) / (len(terms) + len(theirs))
        if shared >= least and (shared, identity) > (overlap, best or ""):
            best, overlap = identity, shared
    return best
