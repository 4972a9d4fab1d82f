"""A file system of the harness's own, which it can fill without troubling anything else."""

import errno
import shutil
import subprocess
from contextlib import contextmanager

SIZE = "8G"
# Room for what is written while the file system is being shrunk.
MARGIN_BYTES = 16 << 20


class Disk:
    """A tmpfs, so the process needs a mount namespace of its own."""

    def __init__(self, directory):
        self.directory = directory
        directory.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "faults", directory])
        assert directory.is_mount(), "the harness's disk could not be mounted"

    @contextmanager
    def full(self):
        filler = self.directory / "filler"
        self._resize(shutil.disk_usage(self.directory).used + MARGIN_BYTES)
        try:
            with filler.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        try:
            yield
        finally:
            filler.unlink()
            self._resize(SIZE)

    def unmount(self):
        subprocess.run(["umount", "--lazy", self.directory], check=True)

    def _resize(self, size):
        subprocess.run(["mount", "-o", f"remount,size={size}", self.directory], check=True)
