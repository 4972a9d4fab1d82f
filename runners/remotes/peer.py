"""Runs git against a repository on another server, through the egress guard."""

import asyncio
import os
import re
from collections.abc import Awaitable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import structlog

from commands.session import Session
from domain.errors import Refusal, Unavailable
from domain.git.names import BRANCHES, TAGS, ref_text
from domain.remotes.model import REMOTES, Remote
from domain.sealed import ERASED_TEXT
from runners.egress import Guard
from runners.egress_proxy import guarded_proxy
from store.git.program import Git, GitFailed
from store.git.quarantine import MAX_PACK_BYTES
from store.outages import raise_if_outage

# Nothing else is copied in either direction, so pull requests' refs stay where they are.
SHARED = (BRANCHES, TAGS)

STALL_SECONDS = 120
MAX_HOURS = 6
MAX_OUTPUT_BYTES = 64 << 20
MAX_REASON_LENGTH = 600

# The secrets travel in the environment, since any user of the host can read a command line.
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$REMOTE_USER" "$REMOTE_PASSWORD"; }; f'
_NOT_SIGNED_IN = re.compile("could not read (Username|Password)|Authentication failed")

logger = structlog.get_logger()


class TransferFailed(Exception):
    """Its message is shown to the user."""


@dataclass(frozen=True)
class Listing:
    refs: dict[str, str]
    default_ref: str | None


class Peer:
    def __init__(self, git: Git, guard: Guard, url: str, credentials: str | None) -> None:
        self.url = url
        self._git = git
        self.guard = guard
        self.user, _, self.password = (credentials or "").partition("\n")

    async def listing(self, repository: Path) -> Listing:
        output = ref_text(await self.git(repository, "ls-remote", "--symref", self.url))
        default = re.search(r"^ref: (.+)\tHEAD$", output, re.MULTILINE)
        if re.search(r"^[0-9a-f]{64}\t", output, re.MULTILINE):
            raise TransferFailed("The other repository uses SHA-256, and Myelin only SHA-1")
        found = re.findall(r"^([0-9a-f]{40})\t([^^\n]+)$", output, re.MULTILINE)
        refs = shared({name: target for target, name in found})
        return Listing(refs, default[1] if default else None)

    async def git(self, repository: Path, *arguments: str) -> bytes:
        output = bytearray()
        async with guarded_proxy(self.guard, MAX_PACK_BYTES) as proxy:
            chunks = self._git.stream(
                repository, *self._options(proxy.url), *arguments, environment=self._environment()
            )
            try:
                async with asyncio.timeout(MAX_HOURS * 3600), aclosing(chunks):
                    async for chunk in chunks:
                        output += chunk
                        if len(output) > MAX_OUTPUT_BYTES:
                            raise TransferFailed("The other repository has too many refs")
            except GitFailed as failure:
                raise TransferFailed(proxy.failure or self._explain(str(failure))) from None
            except TimeoutError:
                raise TransferFailed(f"The transfer took over {MAX_HOURS} hours") from None
        return bytes(output)

    def _options(self, proxy: str) -> list[str]:
        settings = {
            "http.proxy": proxy,
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(STALL_SECONDS),
        }
        if self.user:
            # For this server alone, and not for one that it redirects to.
            address = urlsplit(self.url)
            settings[f"credential.{address.scheme}://{address.netloc}.helper"] = _HELPER
        if authorities := os.environ.get("SSL_CERT_FILE"):
            settings["http.sslCAInfo"] = authorities
        return [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]

    def _environment(self) -> dict[str, str]:
        return {
            "GIT_ALLOW_PROTOCOL": "http:https",
            "GIT_TERMINAL_PROMPT": "0",
            "REMOTE_USER": self.user,
            "REMOTE_PASSWORD": self.password,
        }

    def _explain(self, complaint: str) -> str:
        if _NOT_SIGNED_IN.search(complaint):
            if self.user:
                return "The other server refused the user name and token"
            return "The other server asks for a token, or has no such repository"
        # A server may repeat what it was sent. With no password, the user name is the token.
        if secret := self.password or self.user:
            complaint = complaint.replace(secret, "***")
        lines = [line for line in complaint.splitlines() if not line.startswith(("hint:", "To "))]
        words = "; ".join(re.sub("^(fatal|error): ", "", line.strip()) for line in lines)
        return words or "git failed, and did not say why"


async def open_peer(session: Session, guard: Guard, repo_id: str, remote: Remote) -> Peer:
    credentials = None
    if remote.credentials:
        credentials = await session.snapshot.open(remote.credentials, REMOTES.stream(repo_id))
    if credentials == ERASED_TEXT:
        raise TransferFailed("The credentials were erased")
    return Peer(session.stores.git, guard, remote.url, credentials)


async def outcome_of(transfer: Awaitable[str]) -> tuple[bool, str]:
    """Whether it worked, and its summary or its reason, fit to store and show."""
    try:
        worked, words = True, await transfer
    except Unavailable:
        raise
    except (TransferFailed, Refusal) as failure:
        worked, words = False, str(failure)
    except Exception as error:
        raise_if_outage(error)
        logger.exception("transfer failed")
        worked, words = False, "Myelin failed. The runner's log has the cause"
    return worked, re.sub(r"[\x00-\x20]+", " ", words)[:MAX_REASON_LENGTH]


def shared(refs: Mapping[str, str]) -> dict[str, str]:
    return {name: target for name, target in refs.items() if name.startswith(SHARED)}


def some_of(refs: list[str]) -> str:
    more = f" and {len(refs) - 3:,} more" if len(refs) > 3 else ""
    return ", ".join(ref.split("/", 2)[2] for ref in sorted(refs)[:3]) + more
