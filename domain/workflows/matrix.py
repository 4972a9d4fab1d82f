"""Expands a strategy's matrix, as GitHub documents `include` and `exclude`."""

import math
from itertools import product

from domain.workflows.expressions import Scope
from domain.workflows.model import Data, Place, WorkflowError
from domain.workflows.templates import evaluate_data
from domain.workflows.values import Value, to_text

MAX_COMBINATIONS = 256
# Before `exclude` takes any away.
_MAX_PRODUCT = 4096

Combination = dict[str, Value]


def expand(matrix: Data | None, scope: Scope) -> list[Combination]:
    if matrix is None:
        return [{}]
    place, given = matrix.place, evaluate_data(matrix, scope)
    if not isinstance(given, dict):
        raise WorkflowError(place, "A matrix must be a mapping of names to lists")
    axes = {name: values for name, values in given.items() if name not in ("include", "exclude")}
    for name, values in axes.items():
        if not isinstance(values, list) or not values:
            raise WorkflowError(place, f"The matrix's {name[:80]} must be a list of some values")
    too_many = WorkflowError(place, f"A matrix may make {MAX_COMBINATIONS} jobs")
    if math.prod(map(len, axes.values())) > _MAX_PRODUCT:
        raise too_many

    made = [dict(zip(axes, row, strict=True)) for row in product(*axes.values()) if row]
    for unwanted in _entries(given, "exclude", place):
        if unknown := unwanted.keys() - axes.keys():
            raise WorkflowError(place, f"exclude names {min(unknown)[:80]}, which the matrix lacks")
        made = [each for each in made if not _covers(unwanted, each)]
    if len(made) > MAX_COMBINATIONS:
        raise too_many
    made += _include(_entries(given, "include", place), made, axes)
    if len(made) > MAX_COMBINATIONS:
        raise too_many
    if not made:
        raise WorkflowError(place, "The matrix makes no job")
    return made


def _include(
    entries: list[Combination], made: list[Combination], axes: Combination
) -> list[Combination]:
    """Extends each combination whose own values an entry leaves alone. Returns those left over."""
    left_over = []
    for entry in entries:
        kept = {name: value for name, value in entry.items() if name in axes}
        fitting = [each for each in made if _covers(kept, each)]
        for each in fitting:
            each.update({name: value for name, value in entry.items() if name not in axes})
        if not fitting:
            left_over.append(entry)
    return left_over


def _entries(matrix: Combination, key: str, place: Place) -> list[Combination]:
    entries = matrix.get(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise WorkflowError(place, f"{key} must be a list of mappings")
    if len(entries) > MAX_COMBINATIONS:
        raise WorkflowError(place, f"{key} may have {MAX_COMBINATIONS} entries")
    return entries


def _covers(part: Value, whole: Value) -> bool:
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(_covers(part[key], whole.get(key)) for key in part)
    return bool(part == whole) if isinstance(part, list) else to_text(part) == to_text(whole)


def describe(value: Value) -> str:
    """A combination as it stands in a job's name."""
    if isinstance(value, dict | list):
        values = value.values() if isinstance(value, dict) else value
        return ", ".join(filter(None, map(describe, values)))
    return to_text(value)
