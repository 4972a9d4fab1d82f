import os
from pathlib import Path


def write_privately(path: Path, content: bytes) -> None:
    """Whole or not at all, and at no moment readable by others."""
    import tempfile

    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".draft-", delete=False) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    os.replace(draft.name, path)
