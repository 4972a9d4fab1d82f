"""Raw files and archives. Nothing served here can run as script on Myelin's origin."""

import posixpath

from litestar import Response
from litestar.background_tasks import BackgroundTask
from litestar.response import Stream

from domain.code.operations import READ_ARCHIVE, READ_RAW
from domain.code.views import Download
from domain.errors import NotFound
from domain.repos.operations import Repository
from edge.downloads import saved_as
from edge.web.code.pages import ref_and_path
from edge.web.repos import repo_page
from edge.web.visit import Page, Visit
from store.git.contents import is_binary

_INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
_BYTES = "application/octet-stream"
_ARCHIVES = {"tar.gz": "application/gzip", "zip": "application/zip"}
_IMAGES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".ico": "image/x-icon",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


def image_type(path: str) -> str | None:
    return _IMAGES.get(posixpath.splitext(path)[1].lower())


@repo_page("raw")
async def raw(visit: Visit, repo: Repository, _: str) -> Page:
    ref, path = ref_and_path(visit)
    return send_file(await visit.query(READ_RAW, repo=repo.id, ref=ref, path=path))


def send_file(file: Download) -> Page:
    """Images and text show in the browser, the text as plain text. All else is a download."""
    is_text = isinstance(file.content, bytes) and not is_binary(file.content)
    media_type = image_type(file.name) or ("text/plain" if is_text else _BYTES)
    return _send(file, media_type, "attachment" if media_type == _BYTES else "inline")


@repo_page("archive")
async def archive(visit: Visit, repo: Repository, _: str) -> Page:
    name = ref_and_path(visit)[0]
    for ending, media_type in _ARCHIVES.items():
        if name.endswith(f".{ending}"):
            ref = name.removesuffix(f".{ending}")
            packed = await visit.query(READ_ARCHIVE, repo=repo.id, ref=ref, format=ending)
            return _send(packed, media_type, "attachment")
    raise NotFound("An archive's address ends with .tar.gz or .zip")


def _send(download: Download, media_type: str, disposition: str) -> Page:
    headers = {"content-security-policy": _INERT, **saved_as(download.name, disposition)}
    if isinstance(download.content, bytes):
        return Response(download.content, status_code=200, media_type=media_type, headers=headers)
    if download.size is not None:
        headers["content-length"] = str(download.size)
    chunks = download.content()

    async def end_git() -> None:
        await chunks.aclose()

    return Stream(
        chunks,
        status_code=200,
        media_type=media_type,
        headers=headers,
        background=BackgroundTask(end_git),
    )
