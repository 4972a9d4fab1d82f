"""Durable named files, in a directory or an S3 bucket. Every call blocks."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol
from urllib.parse import parse_qs, unquote, urlsplit

from domain.errors import Unavailable
from store.settings import Settings, SetupError

DRAFT_PREFIX = ".draft-"
# The file on a shelf that says whose blobs or keys it holds.
STAMP = "myelin-installation"


class Shelf(Protocol):
    def put(self, name: str, content: BinaryIO, size: int) -> None:
        """Returns once the whole file is durable. No reader ever sees a part of it."""

    def get(self, name: str, into: BinaryIO) -> bool:
        """False if there is no such file."""

    def delete(self, name: str) -> None:
        """Succeeds also if there is no such file."""

    def sizes(self, folder: str = "") -> dict[str, int]:
        """Every whole file at any depth, by name. A folder ends with a slash."""


def put_bytes(shelf: Shelf, name: str, content: bytes) -> None:
    shelf.put(name, io.BytesIO(content), len(content))


def get_bytes(shelf: Shelf, name: str) -> bytes | None:
    buffer = io.BytesIO()
    return buffer.getvalue() if shelf.get(name, buffer) else None


def keyring_shelf(settings: Settings) -> Shelf:
    return open_shelf(settings.keyring_url, settings.data_dir / "keyring")


def blob_shelf(settings: Settings) -> Shelf:
    return open_shelf(settings.s3_url, settings.data_dir / "blobs")


def open_shelf(url: str | None, directory: Path) -> Shelf:
    return BucketShelf(url) if url else DirectoryShelf(directory)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A private file that takes the path's place, durably, if the block completes."""
    make_directory(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=DRAFT_PREFIX)
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
    sync_directory(path.parent)


def make_directory(directory: Path) -> None:
    if not directory.is_dir():
        make_directory(directory.parent)
        directory.mkdir(mode=0o700, exist_ok=True)
        sync_directory(directory.parent)


def sync_directory(directory: Path) -> None:
    descriptor = os.open(directory, os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class DirectoryShelf:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, name: str, content: BinaryIO, size: int) -> None:
        with replacing(self._root / name) as file:
            shutil.copyfileobj(content, file)

    def get(self, name: str, into: BinaryIO) -> bool:
        try:
            file = (self._root / name).open("rb")
        except FileNotFoundError:
            return False
        with file:
            shutil.copyfileobj(file, into)
        return True

    def delete(self, name: str) -> None:
        path = self._root / name
        if path.exists():
            path.unlink(missing_ok=True)
            sync_directory(path.parent)

    def sizes(self, folder: str = "") -> dict[str, int]:
        found = {}
        for path in (self._root / folder).rglob("*"):
            with suppress(FileNotFoundError):
                if not path.name.startswith(DRAFT_PREFIX) and path.is_file():
                    found[str(path.relative_to(self._root))] = path.stat().st_size
        return found

    def sweep_drafts(self) -> None:
        """Removes what a killed writer left. Only for someone who knows that none is writing."""
        for path in self._root.rglob(f"{DRAFT_PREFIX}*"):
            path.unlink()


@contextmanager
def _reaching_bucket() -> Iterator[None]:
    """By now the client has tried five more times."""
    from minio.error import S3Error, ServerError
    from urllib3.exceptions import HTTPError

    try:
        yield
    except (HTTPError, ServerError, S3Error) as error:
        if isinstance(error, S3Error) and error.response.status < 500:
            raise
        raise Unavailable("The object store is not answering; try again") from error


@contextmanager
def checking_bucket(place: str) -> Iterator[None]:
    """At a start, any failure is the operator's to mend, so it names the bucket and the cause."""
    from minio.error import MinioException

    try:
        yield
    except (Unavailable, MinioException, ValueError) as error:
        cause = error.__cause__ or error
        reason = getattr(cause, "message", None) or getattr(cause, "reason", cause)
        raise SetupError(f"{place} cannot be used: {reason}") from None


class BucketShelf:
    """From a URL of the form `https://ACCESS_KEY:SECRET_KEY@HOST[:PORT]/BUCKET[?region=R]`."""

    def __init__(self, url: str) -> None:
        from minio import Minio

        parts = urlsplit(url)
        self._bucket = parts.path.strip("/")
        if parts.scheme not in ("http", "https") or not self._bucket or not parts.password:
            raise SetupError("An S3 URL has the form https://ACCESS_KEY:SECRET_KEY@HOST/BUCKET")
        self._client = Minio(
            parts.netloc.rpartition("@")[2],
            access_key=unquote(parts.username or ""),
            secret_key=unquote(parts.password),
            secure=parts.scheme == "https",
            region=parse_qs(parts.query).get("region", [""])[0] or None,
        )

    @_reaching_bucket()
    def put(self, name: str, content: BinaryIO, size: int) -> None:
        # Parallel uploads read ahead without bound; one part at a time keeps memory flat.
        self._client.put_object(self._bucket, name, content, size, num_parallel_uploads=1)

    @_reaching_bucket()
    def get(self, name: str, into: BinaryIO) -> bool:
        from minio.error import S3Error

        try:
            response = self._client.get_object(self._bucket, name)
        except S3Error as error:
            if error.code == "NoSuchKey":
                return False
            raise
        try:
            into.writelines(response.stream(1 << 20))
        finally:
            response.close()
            response.release_conn()
        return True

    @_reaching_bucket()
    def delete(self, name: str) -> None:
        self._client.remove_object(self._bucket, name)

    @_reaching_bucket()
    def sizes(self, folder: str = "") -> dict[str, int]:
        listed = self._client.list_objects(self._bucket, prefix=folder, recursive=True)
        return {each.object_name: each.size or 0 for each in listed if each.object_name}
