"""Verbs for a machine that runs CI jobs. Like the operator's, they import what they need late."""

import os
from argparse import Namespace
from pathlib import Path

from cli.layout import Group
from cli.operator import add_operator_verb
from cli.secrets import read_secret
from cli.verbs import Verbs
from domain.errors import Invalid

RUNNER_VERBS = Group("runner", "Run CI jobs on this machine")
IMAGE_VERBS = Group("runner image", "Choose the system that sandboxes see")

_RESTART = "from the next start of `myelin up` or `myelin runner start`"


def add_verbs(verbs: Verbs) -> None:
    what = "Take jobs from an Edge. The token is MYELIN_RUNNER_TOKEN, or on standard input"
    start = add_operator_verb(verbs, "runner start", what, _start)
    start.add_argument("--edge", dest="url", metavar="URL", help="Its address (MYELIN_EDGE)")
    add_operator_verb(verbs, "runner check", "Say which sandbox works here", _check)
    what = "Use a root filesystem in place of this machine's /usr"
    importing = add_operator_verb(verbs, "runner image import", what, _import_image)
    importing.add_argument("archive", metavar="TAR", type=Path, help="As from `docker export`")
    add_operator_verb(verbs, "runner image remove", "Go back to this machine's /usr", _remove_image)


def _start(data: Path, arguments: Namespace) -> None:
    import uvloop

    from deploy.ci_runner import serve_remotely
    from deploy.logs import configure_logging

    url = arguments.url or getattr(arguments, "edge", None) or os.environ.get("MYELIN_EDGE")
    if not url:
        raise Invalid("Give the Edge's address with --edge")
    token = os.environ.get("MYELIN_RUNNER_TOKEN") or read_secret("The runner's token")
    configure_logging()
    uvloop.run(serve_remotely(data, url, token))


def _check(data: Path, _: Namespace) -> None:
    import asyncio

    from deploy.sandboxing import working_sandboxes

    sandboxes = asyncio.run(working_sandboxes(data))
    assert sandboxes.back_end
    for fault in sandboxes.passed_over:
        print(f"Passed over {fault}")
    system = "the imported root filesystem" if sandboxes.image else "this machine's /usr"
    print(f"Jobs run in {sandboxes.back_end.name} ({sandboxes.back_end.program}), on {system}")


def _import_image(data: Path, arguments: Namespace) -> None:
    from deploy.sandboxing import images_of
    from runners.sandbox.images import import_image

    import_image(images_of(data), arguments.archive)
    print(f"Imported {arguments.archive}. Sandboxes use it {_RESTART}")


def _remove_image(data: Path, _: Namespace) -> None:
    from deploy.sandboxing import images_of
    from runners.sandbox.images import forget_image

    forget_image(images_of(data))
    print(f"Sandboxes use this machine's /usr {_RESTART}")
