"""Searches the files of repositories' default branches."""

import asyncio
import posixpath
import re
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import quote

from commands.code.reading import reader_of
from commands.search.scope import Scope
from commands.session import Session
from domain.code.names import path_bytes
from domain.repos.model import Repo
from domain.repos.operations import READ_REPOS
from domain.search.operations import Hit
from domain.search.words import fold
from projections.git import read_activity
from store.git.corpus import File, open_corpus, words_in
from store.git.grep import FileMatch, Needle, grep
from store.git.sketches import sketch_of

MAX_FILES = 300
# After this many repositories, the search ends when its time is up.
ALWAYS_SEARCHED = 20
SECONDS_FOR_CODE_ALONE = 10
SECONDS_BESIDE_TEXT = 0.025
# 20 MB. Further repositories are opened for each search.
MAX_SKETCHES = 5000

_DEFINING = re.compile(r"\b(class|const|def|enum|fn|func|function|interface|struct|trait|type)\s+$")

# By repository: a version of its refs, and its default branch's sketch then.
_sketches: dict[str, tuple[int, int]] = {}
_under_way: set[asyncio.Task[Any]] = set()


class CodeSearch:
    def __init__(self, session: Session, scope: Scope) -> None:
        self._session = session
        self._scope = scope
        pieces = sorted(scope.asked.pieces, key=len, reverse=True)
        self._whole: list[Needle] = []
        self._words: list[Needle] = []
        self._sketch = 0
        self._folded = fold(scope.asked.text) or scope.asked.text
        if scope.expression:
            self._whole = [Needle.expression(scope.expression)]
        elif scope.asked.text:
            self._sketch = sketch_of(words_in(" ".join(pieces).encode()))
            self._whole = [Needle.literal(scope.asked.text)]
            if pieces != [scope.asked.text]:
                self._words = list(map(Needle.literal, pieces))
        self.left_out: list[str] = []

    async def hits(self) -> list[Hit]:
        """Best first."""
        seconds = SECONDS_FOR_CODE_ALONE if self._scope.is_for_code_alone else SECONDS_BESIDE_TEXT
        deadline, repos = time.monotonic() + seconds, await self._repos()
        scored: list[tuple[float, Hit]] = []
        for count, (repo, version) in enumerate(repos):
            if self._is_ruled_out(repo, version):
                continue
            left = None if count < ALWAYS_SEARCHED else deadline - time.monotonic()
            found = await self._search_for(left, repo) if len(scored) < MAX_FILES else None
            if found is None:
                searched = f"the {count} of {len(repos)} repositories that were pushed to last"
                self.left_out.append(
                    f"Code was searched in {searched}; name a repository or a project."
                )
                break
            scored += found
        return [hit for _, hit in sorted(scored, key=lambda pair: -pair[0])]

    async def _repos(self) -> list[tuple[Repo, int]]:
        """Each with the version of its refs."""
        access, scope = self._session.access, self._scope
        repos = [
            repo
            for repo in ([scope.repo] if scope.repo else access.repos_with_open_code)
            if (scope.repo or scope.project_id in (None, repo.project_id))
            and access.may(READ_REPOS, repo)
        ]
        if not repos:
            return []
        activity = await self._session.snapshot.read(read_activity, [repo.id for repo in repos])
        pushed = {identity: each.pushed_at for identity, each in activity.items() if each.pushed_at}
        filled = [(repo, activity[repo.id].version) for repo in repos if repo.id in pushed]
        return sorted(filled, key=lambda pair: pushed[pair[0].id], reverse=True)

    def _is_ruled_out(self, repo: Repo, version: int) -> bool:
        sketched, sketch = _sketches.get(repo.id, (-1, 0))
        return sketched == version and sketch & self._sketch != self._sketch

    async def _search_for(
        self, seconds: float | None, repo: Repo
    ) -> list[tuple[float, Hit]] | None:
        """None once the time is up. A corpus that was begun is finished, for the next search."""
        if seconds is None:
            return await self._search(repo)
        if seconds <= 0:
            return None
        task = asyncio.create_task(self._search(repo))
        _under_way.add(task)
        task.add_done_callback(_under_way.discard)
        done, _ = await asyncio.wait([task], timeout=seconds)
        return task.result() if done else None

    async def _search(self, repo: Repo) -> list[tuple[float, Hit]]:
        reader = await reader_of(self._session, repo)
        if reader.state.default_ref is None:
            return []
        commit = reader.state.refs[reader.state.default_ref]
        corpus = await open_corpus(reader, commit)
        if repo.id in _sketches or len(_sketches) < MAX_SKETCHES:
            _sketches[repo.id] = (reader.state.version, corpus.sketch)

        def scan() -> list[tuple[float, FileMatch]]:
            files = self._within_path(corpus.files)
            named = {file.path: (0.0, FileMatch(file.path, [])) for file in self._named(files)}
            worded = grep(corpus, files, self._words, MAX_FILES) if self._words else []
            if self._words and len(worded) < MAX_FILES:
                # Only these can hold the whole query, which spares a second scan of everything.
                paths = {match.path for match in worded}
                files = [file for file in files if file.path in paths]
            whole = grep(corpus, files, self._whole, MAX_FILES) if self._whole else []
            named |= {match.path: (2.0 if whole else 1.0, match) for match in whole or worded}
            return list(named.values())

        matches = await asyncio.to_thread(scan)
        if len(matches) >= MAX_FILES:
            self.left_out.append(f"More files of {repo.name} match; narrow the search to see them.")
        return [(base + self._score(m), self._hit(repo, commit, m)) for base, m in matches]

    def _within_path(self, files: Sequence[File]) -> Sequence[File]:
        wanted = fold(self._scope.path or "")
        if not wanted:
            return files
        if not any(sign in wanted for sign in "*?"):
            return [file for file in files if wanted in f"/{fold(file.path)}"]
        pattern = wanted if wanted.startswith("/") else f"*/{wanted}"
        pattern = pattern.replace("**/", "*").replace("[", "[[]")
        return [file for file in files if fnmatchcase(f"/{fold(file.path)}", pattern)]

    def _named(self, files: Sequence[File]) -> list[File]:
        """Those whose own name the query is, or is part of."""
        text = self._folded
        if self._scope.expression:
            return []
        holding = (file for file in files if text in fold(file.path))
        return [f for f in holding if "/" in text or text in _name(f.path)][:MAX_FILES]

    def _score(self, match: FileMatch) -> float:
        text, name = self._scope.asked.text, _name(match.path)
        is_named = self._folded in (name, name.partition(".")[0], fold(match.path))
        leads = (line.text[:start] for line in match.lines for start, _ in line.highlights)
        return (
            4 * is_named
            + 1.5 * (self._folded in name)
            + 3 * any(map(_DEFINING.search, leads))
            + 0.5 * any(text in line.text for line in match.lines)
            + 0.1 * len(match.lines)
            - 0.1 * match.path.count("/")
        )

    def _hit(self, repo: Repo, commit: str, match: FileMatch) -> Hit:
        path, spot = (
            quote(path_bytes(match.path)),
            f"#L{match.lines[0].line}" if match.lines else "",
        )
        return Hit(
            type="code",
            ref=self._session.ref("git/commit", f"{repo.name}:{commit}"),
            web_url=self._session.web_url(f"/repos/{repo.name}/-/files/{commit}/{path}{spot}"),
            label=repo.name,
            title=match.path,
            title_highlights=[],
            excerpts=match.lines,
            icon="file",
        )


def _name(path: str) -> str:
    return fold(posixpath.basename(path))
