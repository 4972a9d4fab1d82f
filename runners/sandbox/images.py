"""An imported root filesystem, which sandboxes see in place of the host's /usr."""

import os
import tarfile
import tempfile
from pathlib import Path

from runners.sandbox.layout import ACCOUNTS
from runners.sandbox.scratch import remove_tree
from store.settings import SetupError

_CURRENT = "current"


def current_image(images: Path) -> Path | None:
    link = images / _CURRENT
    return link.resolve() if link.exists() else None


def import_image(images: Path, archive: Path) -> None:
    """From a tar file such as `docker export` writes. Running sandboxes keep the one they have."""
    images.mkdir(parents=True, exist_ok=True)
    image = Path(tempfile.mkdtemp(prefix="image-", dir=images))
    umask = os.umask(0o022)
    try:
        _unpack(archive, image)
    except BaseException:
        remove_tree(image)
        raise
    finally:
        os.umask(umask)
    link = image.with_suffix(".link")
    link.symlink_to(image.name)
    link.replace(images / _CURRENT)


def forget_image(images: Path) -> None:
    (images / _CURRENT).unlink(missing_ok=True)


def sweep_images(images: Path) -> None:
    """Call it while no sandbox runs."""
    for image in images.glob("image-*"):
        if image.resolve() != current_image(images):
            remove_tree(image)


def _unpack(archive: Path, image: Path) -> None:
    if not hasattr(tarfile, "tar_filter"):
        raise SetupError("Importing a root filesystem needs Python 3.11.4 or later")
    try:
        with tarfile.open(archive) as source:
            source.extractall(image, filter=_harmless)
    except (tarfile.TarError, EOFError, KeyError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise SetupError(f"{archive} cannot be unpacked as a tar file: {cause}") from None
    if not any(os.path.lexists(image / path) for path in ("bin/sh", "usr/bin/sh")):
        raise SetupError(
            f"{archive} has no bin/sh. It must be a root filesystem, as from `docker export`"
        )
    settings = image / "etc"
    if settings.is_symlink():
        raise SetupError(f"In {archive}, etc is a link")
    settings.mkdir(exist_ok=True)
    for name, text in ACCOUNTS.items():
        (settings / name).unlink(missing_ok=True)
        (settings / name).write_text(text)


def _harmless(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
    if member.isdev():
        return None
    # An absolute symbolic link is at home in a root filesystem. A hard link must stay inside.
    check = tarfile.tar_filter if member.issym() else tarfile.data_filter
    checked = check(member, destination)
    return checked.replace(mode=0o755 if member.isdir() or member.mode & 0o100 else 0o644)
