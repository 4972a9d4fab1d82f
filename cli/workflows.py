"""Reads the workflows of a checkout on this machine."""

from functools import partial
from pathlib import Path

from domain.ci.checking import check_workflow
from domain.ci.views import WorkflowView
from domain.errors import Invalid, NotFound
from domain.workflows.document import MAX_FILE_BYTES
from domain.workflows.model import ENDINGS, FOLDERS
from domain.workflows.parser import parse_workflow


def check_checkout(start: Path) -> list[WorkflowView]:
    start = start.resolve()
    root = next((each for each in (start, *start.parents) if (each / ".git").exists()), start)
    for place in dict.fromkeys((start, root)):
        read = partial(_read, place)
        for folder in FOLDERS:
            files = sorted(path for path in (place / folder).glob("*") if path.is_file())
            paths = [f"{folder}/{each.name}" for each in files if each.suffix.lower() in ENDINGS]
            if paths:
                return [check_workflow(parse_workflow(p, read(p) or b""), read) for p in paths]
    raise NotFound(f"{root} has no .yml or .yaml file in {' or '.join(FOLDERS)}")


def _read(root: Path, path: str) -> bytes | None:
    if not (root / path).is_file():
        return None
    try:
        with (root / path).open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}") from None
