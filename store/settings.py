"""What a process is told by its environment. docs/operations.md describes each variable."""

import os
import re
from collections.abc import Mapping
from email.utils import parseaddr
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Literal, TypeVar
from urllib.parse import urlsplit

import msgspec

from store.smtp import LOOPBACK, read_smtp_url

Read = TypeVar("Read")

PREFIX = "MYELIN_"
LEAST_CONNECTIONS = 5


class SetupError(Exception):
    """Something that the operator must put right. The message is one line and says what."""


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    data: str
    database_url: str
    # The role that owns the log and runs migrations, where it is not the application's.
    database_owner_url: str | None = None
    database_max_connections: int = 12
    nats_url: str | None = None
    valkey_url: str | None = None
    s3_url: str | None = None
    keyring_url: str | None = None
    master_key: str | None = None
    public_url: str | None = None
    # The addresses or networks whose X-Forwarded-For and X-Forwarded-Proto are believed.
    trusted_proxies: str = ""
    # The Edge's HOST:PORT for Prometheus. The projector and the runner take the next two ports.
    metrics_address: str | None = None
    git: str = "git"
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = None
    # Who may join through the provider without an invitation.
    oidc_join: str | None = None
    egress_allow: str = ""
    rate_limit: int | None = None
    # Time for whoever read an older state, such as a cache that is filling, to finish with it.
    sweep_after_seconds: Annotated[int, msgspec.Meta(ge=1, le=10**9)] = 6 * 3600
    # Where SSH clients are told to connect, as HOST:PORT.
    ssh_address: str | None = None
    # Threads' workspaces: the size that lasts, and the sandboxes that one process keeps open.
    workspace_mb: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 1024
    workspace_memory_mb: Annotated[int, msgspec.Meta(ge=128, le=10**7)] = 2048
    workspace_idle_seconds: Annotated[int, msgspec.Meta(ge=1, le=86_400)] = 300
    workspaces_open: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 12
    smtp_url: str | None = None
    mail_from: str | None = None
    model_provider: Literal["anthropic", "openai", "scripted"] | None = None
    model: str | None = None
    model_url: str | None = None
    model_key: str | None = None
    # In minor units, for a million tokens.
    model_input_price: Annotated[int, msgspec.Meta(ge=0, le=10**15)] | None = None
    model_output_price: Annotated[int, msgspec.Meta(ge=0, le=10**15)] | None = None
    model_max_output_tokens: Annotated[int, msgspec.Meta(ge=1, le=64_000)] = 8192
    # How many hosted runs each runner works on at once.
    hosted_runs: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 16

    def __post_init__(self) -> None:
        if self.smtp_url:
            self._check_mail(self.smtp_url)
        if self.model_provider:
            self._check_model()
        if self.database_max_connections < LEAST_CONNECTIONS:
            raise SetupError(
                f"MYELIN_DATABASE_MAX_CONNECTIONS must be {LEAST_CONNECTIONS} or more: a process "
                "keeps up to 3 for its locks and notices, and needs 2 for queries"
            )
        self.proxy_networks()
        self.metrics_endpoint()
        if self.public_url and not _is_origin(self.public_url):
            raise SetupError(
                "MYELIN_PUBLIC_URL must look like https://myelin.example, with no path"
            )
        if self.oidc_issuer:
            issuer = urlsplit(self.oidc_issuer)
            is_local = issuer.scheme == "http" and issuer.hostname in LOOPBACK
            if issuer.scheme != "https" and not is_local:
                raise SetupError("MYELIN_OIDC_ISSUER must start with https://")
            if not self.oidc_client_id:
                raise SetupError("MYELIN_OIDC_ISSUER needs MYELIN_OIDC_CLIENT_ID")

    def _check_model(self) -> None:
        if not self.model:
            raise SetupError("MYELIN_MODEL_PROVIDER needs MYELIN_MODEL")
        if self.model_provider == "scripted":
            return
        if self.model_url and not self.model_url.startswith(("http://", "https://")):
            raise SetupError("MYELIN_MODEL_URL must start with https:// or http://")
        if not (self.model_key or (self.model_url and self.model_provider == "openai")):
            raise SetupError(
                "MYELIN_MODEL_PROVIDER needs MYELIN_MODEL_KEY or, for an OpenAI-compatible server "
                "that takes none, MYELIN_MODEL_URL"
            )
        if self.model_input_price is None or self.model_output_price is None:
            raise SetupError(
                "MYELIN_MODEL_PROVIDER needs MYELIN_MODEL_INPUT_PRICE and "
                "MYELIN_MODEL_OUTPUT_PRICE, in minor units for a million tokens; 0 if it is free"
            )

    def _check_mail(self, url: str) -> None:
        try:
            read_smtp_url(url)
        except ValueError:
            raise SetupError(
                "MYELIN_SMTP_URL must look like smtp://USER:PASSWORD@HOST:587 or smtps://HOST"
            ) from None
        sender = parseaddr(self.mail_from or "")[1]
        if "@" not in sender or not sender.isascii():
            raise SetupError("MYELIN_SMTP_URL needs MYELIN_MAIL_FROM, such as myelin@example.com")
        if not self.public_url:
            raise SetupError("MYELIN_SMTP_URL needs MYELIN_PUBLIC_URL, for the links in mail")

    def proxy_networks(self) -> list[IPv4Network | IPv6Network]:
        try:
            networks = [ip_network(each) for each in self.trusted_proxies.replace(",", " ").split()]
        except ValueError as error:
            raise SetupError(
                f"MYELIN_TRUSTED_PROXIES takes addresses or networks, such as 10.0.0.0/24: {error}"
            ) from None
        if any(network.prefixlen == 0 for network in networks):
            raise SetupError("MYELIN_TRUSTED_PROXIES must name your proxies, not every address")
        return networks

    def metrics_endpoint(self) -> tuple[str, int] | None:
        if not self.metrics_address:
            return None
        host, _, port = self.metrics_address.rpartition(":")
        if not (host and "/" not in host and port.isdecimal() and 0 < int(port) <= 65_533):
            raise SetupError("MYELIN_METRICS_ADDRESS must be HOST:PORT, such as 127.0.0.1:9420")
        return host.strip("[]"), int(port)

    @property
    def data_dir(self) -> Path:
        return Path(self.data)


def _is_origin(url: str) -> bool:
    return re.fullmatch(r"https?://(\[[\da-fA-F:.]+\]|[\w.-]+)(:\d{1,5})?/?", url) is not None


def read_settings(environment: Mapping[str, str] = os.environ) -> Settings:
    return read_variables(Settings, PREFIX, environment)


def read_variables(kind: type[Read], prefix: str, environment: Mapping[str, str]) -> Read:
    """A struct whose fields are the variables with that prefix. An empty one counts as unset."""
    given = {
        name.removeprefix(prefix).lower(): value
        for name, value in environment.items()
        if name.startswith(prefix) and value
    }
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, field = str(error).rstrip("`").partition(" - at `$.")
        name = prefix + field.upper() if field else f"A {prefix} setting"
        # Every value arrives as text, so that part of msgspec's message would only mislead.
        problem = re.sub(r"Expected `int.*`, got `str`", "it must be a whole number", problem)
        raise SetupError(f"{name} is wrong: {problem}") from None
