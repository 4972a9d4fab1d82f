"""`myelin wedge`."""

import shutil
from argparse import Namespace
from pathlib import Path

from cli.derived import add_described_verbs, add_worded_verbs
from cli.layout import Group, Layout
from cli.output import details, print_result
from cli.verbs import Verbs
from domain.errors import Conflict, Invalid
from domain.wedges import operations
from domain.wedges.definition import grants_of
from domain.wedges.operations import Correction, Forgotten, Offer, Wedge

WEDGE_VERBS = Group("wedge", "Install folders that declare an agent's tasks, tools and policy")

WEDGE = Layout(Wedge, ("name", "project", "version", "repo", "path", "installed_by"), "")
CORRECTION = Layout(Correction, ("id", "task", "decision", "by", "reason", "changed_to"), "")
FORGOTTEN = Layout(Forgotten, ("id",), "Forgot {id}")

_EXAMPLE = Path(__file__).parent.parent / "wedge-example"


def add_verbs(verbs: Verbs) -> None:
    init = verbs.add_client("wedge init", "Write the worked example into a new folder", _init)
    init.add_argument("folder", metavar="FOLDER", type=Path, nargs="?", default=Path("refunds"))
    check = verbs.add_client("wedge check", "Check a folder here, and say what it grants", _check)
    check.add_argument("folder", metavar="FOLDER", type=Path, nargs="?", default=Path())
    shown = (operations.PREVIEW_WEDGE, operations.INSTALL_WEDGE, operations.SHOW_WEDGE)
    add_described_verbs(verbs, dict.fromkeys(shown, _wedge_text))
    add_worded_verbs(verbs, {operations.UNINSTALL_WEDGE: "Uninstalled {name}"})


def _listed(grants: list[str]) -> str:
    return "\n".join(["It grants:", *(f"- {grant}" for grant in grants)])


def _init(arguments: Namespace) -> None:
    folder: Path = arguments.folder
    try:
        if folder.exists() and (
            taken := [each.name for each in _EXAMPLE.iterdir() if (folder / each.name).exists()]
        ):
            raise Conflict(f"{folder / taken[0]} exists already; name a new folder")
        shutil.copytree(
            _EXAMPLE,
            folder,
            ignore=shutil.ignore_patterns("__pycache__"),
            copy_function=shutil.copyfile,
            dirs_exist_ok=True,
        )
    except OSError as error:
        raise Invalid(f"Cannot write {folder}: {error.strerror}") from None
    words = f"Wrote the wedge refunds into {folder}. Edit it, then: myelin wedge check {folder}"
    print_result(arguments, {"folder": str(folder)}, words)


def _check(arguments: Namespace) -> None:
    from domain.wedges.manifest import MANIFEST, MAX_FILES_BYTES, Manifest

    folder: Path = (
        arguments.folder.parent if arguments.folder.name == MANIFEST else arguments.folder
    )

    def read(path: str) -> bytes:
        try:
            with (folder / path).open("rb") as file:
                return file.read(MAX_FILES_BYTES + 1)
        except OSError as error:
            raise Invalid(f"Cannot read {folder / path}: {error.strerror}") from None

    def is_regular(path: str) -> bool:
        """An install follows no link either."""
        return (folder / path).is_file() and (folder / path).resolve() == folder.resolve() / path

    manifest = Manifest(str(folder / MANIFEST), read(MANIFEST))
    wedge = manifest.define({path: read(path) for path in manifest.paths() if is_regular(path)})
    result = {"name": wedge.name, "task_types": list(wedge.tasks), "grants": grants_of(wedge)}
    print_result(arguments, result, f"{wedge.name} is valid. {_listed(grants_of(wedge))}")


def _wedge_text(wedge: Offer) -> str:
    heading = {
        "wedge": f"{wedge.name}, in {wedge.project}",
        "about": wedge.description,
        "from": f"{wedge.repo}:{wedge.path or '.'} at {wedge.commit[:12]}",
        "installed": f"version {wedge.version}, by {wedge.installed_by}"
        if isinstance(wedge, Wedge)
        else None,
        "tasks": list(wedge.task_types),
        "stages": wedge.stages,
    }
    missing = [
        f"It still needs: myelin connection add {name} --url URL"
        for name in wedge.missing_connections
    ]
    return "\n\n".join([details(heading), _listed(wedge.grants), *missing])
