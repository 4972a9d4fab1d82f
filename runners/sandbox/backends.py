"""How gVisor and bubblewrap are told to run the guest in a layout."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runners.sandbox.guest import USER_ID
from runners.sandbox.layout import ROOT, Layout
from runners.sandbox.warden import STAGE
from store.settings import SetupError

# Installs a conda-forge package once, and returns the directory of its programs.
Install = Callable[[str], Path]

OPEN_FILES = 16_384
BUBBLEWRAP = "bubblewrap >=0.8"
# Debian 12's gVisor refuses AT_NO_AUTOMOUNT, which `ls` and `stat` pass from coreutils 9.1 on.
OLDER_COREUTILS = "coreutils <9"


@dataclass(frozen=True)
class BackEnd:
    name: str
    program: Path
    older_coreutils: Path | None = None

    def command(self, layout: Layout, guest: list[str], is_shared: bool) -> list[str]:
        """Adds what it needs to the layout. `is_shared`: others may change the workspace."""
        if self.older_coreutils:
            for name in ("ls", "stat"):
                layout.replace_program(name, self.older_coreutils / name)
        if self.name == "gvisor":
            return _gvisor(self.program, layout, guest, is_shared)
        return _bubblewrap(self.program, layout, guest)


def candidates(install: Install, only: str) -> Iterator[BackEnd]:
    """Best first. What one needs is installed only if those before it did not work."""
    if only in ("", "gvisor") and (runsc := shutil.which("runsc")):
        yield BackEnd("gvisor", Path(runsc).resolve())
        with suppress(SetupError):
            yield BackEnd("gvisor", Path(runsc).resolve(), install(OLDER_COREUTILS))
    if only in ("", "bubblewrap"):
        if bwrap := shutil.which("bwrap"):
            yield BackEnd("bubblewrap", Path(bwrap).resolve())
        yield BackEnd("bubblewrap", install(BUBBLEWRAP) / "bwrap")


def _bubblewrap(program: Path, layout: Layout, guest: list[str]) -> list[str]:
    # The program's own directory may be closed to the sandbox's user.
    layout.binds[f"{STAGE}/bin/bwrap"] = str(program)
    if (libraries := program.parent.with_name("lib")).with_name("conda-meta").exists():
        layout.binds[f"{STAGE}/lib"] = str(libraries)
    # System V memory stays in the warden's namespace, where it is measured.
    command = [f"{STAGE}/bin/bwrap", "--unshare-user", "--disable-userns", "--unshare-pid"]
    command += ["--unshare-net", "--unshare-uts", "--unshare-cgroup-try", "--hostname", "sandbox"]
    command += ["--uid", str(USER_ID), "--gid", str(USER_ID), "--as-pid-1", "--new-session"]
    command += ["--ro-bind", ROOT, "/", "--proc", "/proc", "--dev", "/dev"]
    for inside, (source, writable) in layout.mounts.items():
        command += ["--bind" if writable else "--ro-bind", source, inside]
    return [*command, "--remount-ro", "/dev", "--chdir", "/", *guest]


def _gvisor(program: Path, layout: Layout, guest: list[str], is_shared: bool) -> list[str]:
    mounts = [
        {
            "destination": inside,
            "type": "bind",
            "source": source,
            "options": ["rbind", "nosuid", "rw" if writable else "ro"],
        }
        for inside, (source, writable) in layout.mounts.items()
        # gVisor has its own, which counts as memory.
        if inside != "/dev/shm"
    ]
    # Mapping the guest's user onto the namespace's root needs this one capability.
    capabilities = {kind: ["CAP_SETFCAP"] for kind in ("bounding", "effective", "permitted")}
    configuration = {
        "ociVersion": "1.0.2",
        "hostname": "sandbox",
        "root": {"path": ROOT, "readonly": True},
        "mounts": mounts,
        "process": {
            "args": guest,
            "cwd": "/",
            "user": {"uid": 0, "gid": 0},
            "capabilities": capabilities,
            "noNewPrivileges": True,
            "rlimits": [{"type": "RLIMIT_NOFILE", "soft": OPEN_FILES, "hard": OPEN_FILES}],
        },
        "linux": {"namespaces": [{"type": kind} for kind in ("pid", "ipc", "uts", "mount")]},
    }
    layout.files[f"{STAGE}/bundle/config.json"] = json.dumps(configuration)
    layout.binds[f"{STAGE}/bin/runsc"] = str(program)
    flags = ["--rootless", "--ignore-cgroups", "--network=none", "--host-uds=open"]
    flags += ["--overlay2=none", f"--root={STAGE}/state"]
    flags += [f"--file-access-mounts={'shared' if is_shared else 'exclusive'}"]
    return [f"{STAGE}/bin/runsc", *flags, "run", f"--bundle={STAGE}/bundle", "sandbox"]
