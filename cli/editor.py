"""Text that is written in the person's own editor."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from domain.errors import Invalid


@contextmanager
def drafted() -> Iterator[Path]:
    """A file that the editor has saved. It is kept if it could not be sent."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    descriptor, name = tempfile.mkstemp(prefix="myelin-", suffix=".md")
    os.close(descriptor)
    draft, is_sent = Path(name), False
    try:
        # Through the shell, as git does it, since the variable may hold options.
        if subprocess.run(["sh", "-c", f'{editor} "$1"', editor, name], check=False).returncode:
            raise Invalid(f"Nothing was sent, since {editor} failed. EDITOR names another")
        if not draft.read_bytes().strip():
            raise Invalid("Nothing was sent, since the text is empty")
        yield draft
        is_sent = True
    finally:
        if is_sent or not draft.read_bytes().strip():
            draft.unlink()
        else:
            print(f"Your text is kept. To use it: --body-file {draft}", file=sys.stderr)
