from typing import BinaryIO

from commands.blobs import release
from commands.handlers import answers, as_it_is, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.blobs import Blob
from domain.git.lfs import LFS, LargeFileAdded, LargeFiles, require_room_for
from domain.git.operations import ADD_LARGE_FILE, READ_LARGE_FILES, AddLargeFile, ReadRefs
from domain.repos.model import Repo, require_unarchived


@decides(ADD_LARGE_FILE, present=as_it_is)
async def add_large_file(tx: Transaction, repo: Repo, request: AddLargeFile) -> None:
    require_unarchived(repo)
    subject, files = tx.ref("git/repo", repo.name), await tx.load(LFS, repo.id)
    require_room_for(files, request.blob.sha256)
    if request.blob.sha256 in files.by_sha256:
        await release(tx, subject, [request.blob])
    else:
        await tx.append(LFS, repo.id, subject, LargeFileAdded(request.blob))


@answers(READ_LARGE_FILES)
async def read_large_files(session: Session, repo: Repo, _: ReadRefs) -> LargeFiles:
    return await session.snapshot.load(LFS, repo.id)


async def open_large_file(session: Session, blob: Blob) -> BinaryIO:
    downloads = session.stores.repositories.downloads
    file = downloads.open(blob)
    if file is None:
        path = downloads.new_path()
        await session.stores.blobs.copy_to(session.org, blob, path)
        file = path.open("rb")
        downloads.keep(blob, path)
    return file
