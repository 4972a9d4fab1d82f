"""Installs an interpreter for CI jobs, in a process of its own: solving takes much memory.

`python -m deploy.embedded.toolchains PACKAGE VERSION LINK` leaves LINK pointing at what it chose.
"""

import asyncio
import fcntl
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from deploy.embedded.programs import cache_directory
from deploy.supervisor import die_with_parent
from runners.ci.workplace import TOOLCHAINS


async def install(package: str, version: str, link: Path) -> None:
    import rattler

    cache = cache_directory()
    specs = [f"{package} {version}", *(["pip"] if package == "python" else [])]
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    chosen = next(record for record in records if record.name.normalized == package)
    prefix = link.with_name(f"{package}-{chosen.version}")
    if not (prefix / ".complete").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        await rattler.install(
            records,
            prefix,
            cache / "packages",
            execute_link_scripts=False,
            show_progress=False,
            alternative_target_prefix=f"{TOOLCHAINS}/{prefix.name}",
        )
        if package == "python":
            _compile(prefix)
        (prefix / ".complete").touch()
    fresh = link.with_suffix(".new")
    fresh.unlink(missing_ok=True)
    fresh.symlink_to(prefix.name)
    fresh.replace(link)


def _compile(prefix: Path) -> None:
    """Jobs cannot write bytecode there, and would compile pip at its every start."""
    packages = prefix.glob("lib/python*/site-packages")
    subprocess.run([prefix / "bin" / "python", "-Im", "compileall", *packages], capture_output=True)


def main(package: str, version: str, link: str) -> None:
    from rattler.exceptions import SolverError

    die_with_parent(signal.SIGKILL)
    os.umask(0o022)
    os.nice(10)
    with (cache_directory() / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            asyncio.run(install(package, version, Path(link)))
        except SolverError:
            sys.exit(f"conda-forge has no {package} {version} for this machine")
        except Exception as error:
            cause = str(error).strip().splitlines()[0]
            sys.exit(f"Could not install {package} from conda-forge: {cause}")


if __name__ == "__main__":
    main(*sys.argv[1:])
