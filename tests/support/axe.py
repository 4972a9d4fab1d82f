"""Deque's axe-core, which finds what makes a page hard to use with assistive technology."""

import os
import shutil
import subprocess
import tarfile
from base64 import b64encode
from functools import cache
from hashlib import sha512
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from deploy.embedded.programs import cache_directory
from tests.support.programs import conda_programs

VERSION = "4.14.1"
SHA512 = "FHfa+lmNjQZfJz1q8wKqIDwC6DExcHt/pkjNQb09a3NPjCKg2rhu5qb2S4r76ASyFNNtuFooJpZe37OgudVGtQ=="

# Preloading would fetch each stylesheet again, for rules about orientation and media alone.
_RUN = """async () => {
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary.split("\\n")[1]}`));
}"""


def install(page):
    """In each document that it opens from now on, whatever their content security policy."""
    page.add_init_script(_source())


def violations(page):
    return page.evaluate(_RUN)


@cache
def _source():
    kept = cache_directory() / f"axe-core-{VERSION}.js"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=kept.parent) as scratch:
            script = Path(scratch, kept.name)
            script.write_bytes(_download(scratch))
            script.replace(kept)
    return kept.read_text()


def _download(folder):
    path = os.environ["PATH"]
    if not shutil.which("npm"):
        path = f"{conda_programs('nodejs 22.*')}:{path}"
    pack = ["npm", "pack", "--silent", f"axe-core@{VERSION}"]
    subprocess.run(pack, cwd=folder, env=os.environ | {"PATH": path}, check=True)
    packed = Path(folder, f"axe-core-{VERSION}.tgz").read_bytes()
    assert b64encode(sha512(packed).digest()).decode() == SHA512
    with tarfile.open(fileobj=BytesIO(packed)) as archive:
        return archive.extractfile("package/axe.min.js").read()
