"""The sandboxes of a data directory, and the interpreters that their jobs ask for."""

import asyncio
import os
import sys
import time
from hashlib import sha256
from pathlib import Path

from deploy.embedded.programs import cache_directory, conda_programs
from runners.ci.settings import read_runner_settings
from runners.ci.workplace import StepFailed
from runners.egress import Guard
from runners.sandbox.images import current_image
from runners.sandbox.sandboxes import Sandboxes

# How long a version such as 3.12 goes on meaning the same release.
REFRESH_SECONDS = 7 * 86_400


def images_of(data: Path) -> Path:
    return data / "images"


async def working_sandboxes(data: Path, directory: str = "sandboxes") -> Sandboxes:
    """Raises `SetupError` if neither back end works here."""
    guard = Guard(os.environ.get("MYELIN_EGRESS_ALLOW", ""))
    sandboxes = Sandboxes(data / directory, guard, [data], current_image(images_of(data)))
    return await sandboxes.working(conda_programs, read_runner_settings().sandbox)


def toolchains_directory() -> Path:
    directory = cache_directory() / "toolchains"
    for each in (directory.parent, directory):
        if not each.exists():
            each.mkdir(parents=True, exist_ok=True)
            each.chmod(0o755)
    return directory


async def install_toolchain(package: str, version: str) -> str:
    link = toolchains_directory() / f".{sha256(f'{package} {version}'.encode()).hexdigest()[:16]}"
    if not link.exists() or time.time() - link.lstat().st_mtime > REFRESH_SECONDS:
        installer = await asyncio.create_subprocess_exec(
            *(sys.executable, "-Pm", "deploy.embedded.toolchains", package, version, link),
            stdin=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
        )
        _, complaint = await installer.communicate()
        # Without the network, the release that was chosen before still serves.
        if not link.exists():
            raise StepFailed(complaint.decode(errors="replace").strip().rpartition("\n")[2])
    return link.readlink().name
