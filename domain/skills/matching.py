"""Whether two observations are of one procedure, by the words that they share."""

from collections.abc import Iterable
from typing import NamedTuple

from domain.search.words import is_unspaced, runs_of, terms_to_find

# Twice the shared terms, over the terms of both.
LEAST_OVERLAP = 0.6
# A rollback shares most words with its rollout, and must not vanish into that one's skill.
LEAST_OVERLAP_AT_HIGH_STAKES = 0.85
# Cutting a word short joins its forms in most languages, and needs to know none of them.
STEM_LENGTH = 5
_SKETCH_BITS = 512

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


class Known(NamedTuple):
    id: str
    terms: tuple[int, ...]
    # A bit for each term, by which most are seen to be unalike without reading their terms.
    sketch: int


def known_as(identity: str, terms: tuple[int, ...]) -> Known:
    return Known(identity, terms, _sketch(terms))


def _sketch(terms: Iterable[int]) -> int:
    return sum({1 << term % _SKETCH_BITS for term in terms})


def most_alike(terms: frozenset[int], known: Iterable[Known], least: float) -> str | None:
    sketch = _sketch(terms)
    # Terms that fell on another's bit may be shared without its showing.
    unseen = len(terms) - sketch.bit_count()
    best, overlap = None, 0.0
    for identity, theirs, their_sketch in known:
        both = len(terms) + len(theirs)
        if 2 * ((sketch & their_sketch).bit_count() + unseen) / both < least:
            continue
        shared = 2 * len(terms.intersection(theirs)) / both
        if shared >= least and (shared, identity) > (overlap, best or ""):
            best, overlap = identity, shared
    return best
