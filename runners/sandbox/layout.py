"""The files that a sandbox sees."""

import sys
import sysconfig
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from runners.sandbox import guest
from runners.sandbox.warden import STAGE

ROOT = f"{STAGE}/root"
WORKSPACE = "/workspace"
HOME = "/home/runner"
PROGRAMS = "/.myelin/programs"

ACCOUNTS = {
    "passwd": "root:x:0:0::/root:/bin/sh\n"
    f"runner:x:{guest.USER_ID}:{guest.USER_ID}::{HOME}:/bin/sh\n"
    "nobody:x:65534:65534::/:/bin/false\n",
    "group": f"root:x:0:\nrunner:x:{guest.USER_ID}:\nnogroup:x:65534:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64")
# The rest of /etc may hold the operator's secrets.
_SETTINGS = (
    "alternatives", "ca-certificates", "crypto-policies", "debian_version", "fonts", "java*",
    "ld.so.*", "maven", "mime.types", "os-release", "pki/ca-trust", "pki/tls/certs", "protocols",
    "python3*", "services", "ssl/cert.pem", "ssl/certs", "ssl/openssl.cnf", "terminfo",
)  # fmt: skip
_OURS = {"dev", "proc", "sys", "tmp", "home", "run", "var", "opt", "workspace", ".myelin"}
_PYTHON = "/.myelin/python"
_LIBRARIES = "/.myelin/lib"


@dataclass
class Layout:
    """Paths are as the warden sees them, except the keys of `mounts`."""

    directories: list[str] = field(default_factory=list)
    binds: dict[str, str] = field(default_factory=dict)
    masks: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    # What changes while the sandbox runs: its place inside, its source, and if it is writable.
    mounts: dict[str, tuple[str, bool]] = field(default_factory=dict)

    def show(self, inside: str, source: Path) -> None:
        self.binds[ROOT + inside] = str(source.resolve())

    def mount(self, inside: str, source: Path, writable: bool) -> None:
        staged = f"{STAGE}/mounts/{len(self.mounts)}"
        self.directories.append(ROOT + inside)
        self.binds[staged] = str(source.resolve())
        self.mounts[inside] = (staged, writable)

    def replace_program(self, name: str, substitute: Path) -> None:
        for top, below in (("/usr", "bin/"), ("/bin", "")):
            source = self.binds.get(ROOT + top)
            present = Path(source or "", below, name)
            if source and present.is_file() and present.resolve() == present:
                self.show(f"{top}/{below}{name}", substitute)

    def hide(self, private: Iterable[Path]) -> None:
        """Covers each of these directories wherever it lies below something that is shown."""
        covered = {
            Path(target, path.relative_to(source))
            for path in (each.resolve() for each in private if each.is_dir())
            for target, source in self.binds.items()
            if Path(source) in path.parents
        }
        self.masks = [str(path) for path in covered if covered.isdisjoint(path.parents)]

    def show_at_top(self, entries: Iterable[Path]) -> None:
        for entry in entries:
            if entry.is_symlink():
                self.links[f"{ROOT}/{entry.name}"] = str(entry.readlink())
            elif entry.exists():
                self.show(f"/{entry.name}", entry)


def system_layout(image: Path | None, programs: Mapping[str, str]) -> Layout:
    """The read-only part: the host's system or an image, and the Python that the guest runs on."""
    layout = Layout([f"{ROOT}/{name}" for name in ("proc", "dev", "sys", "run")])
    if image:
        layout.show_at_top(entry for entry in image.iterdir() if entry.name not in _OURS)
        for parent in (image / "opt", image / "var"):
            if parent.is_dir() and not parent.is_symlink():
                for entry in parent.iterdir():
                    if entry.name not in ("tmp", "hostedtoolcache") and not entry.is_symlink():
                        layout.show(f"/{parent.name}/{entry.name}", entry)
    else:
        layout.show_at_top(Path("/", name) for name in _SYSTEM)
        for entry in (found for pattern in _SETTINGS for found in Path("/etc").glob(pattern)):
            if entry.exists():
                layout.show(str(entry), entry)
        layout.files |= {f"{ROOT}/etc/{name}": text for name, text in ACCOUNTS.items()}
    layout.show(f"{_PYTHON}/bin/python", Path(sys.executable))
    layout.show(f"{_PYTHON}/{sys.platlibdir}", Path(sys.base_prefix, sys.platlibdir))
    layout.show(_LIBRARIES, _loaded("libc.so", "libc-", "ld-musl").parent)
    layout.show("/.myelin/loader", _loaded("ld-"))
    layout.files |= {f"{ROOT}{PROGRAMS}/{name}": source for name, source in programs.items()}
    return layout


def installation_directories() -> list[Path]:
    """Myelin's own environment or checkout, unless it shares the system's."""
    if sys.prefix == sys.base_prefix:
        return [Path(sysconfig.get_path("purelib"), "runners")]
    return [Path(sys.prefix), Path(__file__).parents[2]]


def python_command(program: str) -> list[str]:
    """Runs on the host's interpreter and libraries, so an image needs no Python of its own."""
    libraries = f"{_PYTHON}/{sys.platlibdir}:{_LIBRARIES}"
    interpreter = [f"{_PYTHON}/bin/python", "-ISB", "-Xutf8"]
    return ["/.myelin/loader", "--library-path", libraries, *interpreter, f"{PROGRAMS}/{program}"]


@cache
def _loaded(*prefixes: str) -> Path:
    mapped = (
        line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()
    )
    return next(path for path in map(Path, mapped) if path.name.startswith(prefixes))
