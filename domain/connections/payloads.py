"""What is sent through a connection, in the one form that is shown, judged and sent."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote, urlencode

from msgspec import Struct

from domain.connections.addresses import read_mailbox
from domain.connections.model import Endpoint
from domain.errors import Invalid

MAX_BODY_CHARACTERS = 200_000
MAX_RECIPIENTS = 50
READS = ("GET", "HEAD")

_METHODS = (*READS, "POST", "PUT", "PATCH", "DELETE")
_PATH = re.compile(r"/(?!/)[!\"$-\[\]-~]*")


class Payload(Struct, frozen=True, omit_defaults=True):
    """Every field is text, which an approver can read whole and edit."""

    method: str = ""
    path: str = ""
    # JSON for HTTP; the message for mail.
    body: str = ""
    to: str = ""
    subject: str = ""

    @property
    def is_read(self) -> bool:
        return self.method in READS

    @property
    def editable(self) -> tuple[str, ...]:
        if not self.method:
            return "to", "subject", "body"
        return ("path", "body") if self.body else ("path",)

    @property
    def recipients(self) -> list[str]:
        return [read_mailbox("to", each) for each in self.to.split(",")]

    @property
    def summary(self) -> str:
        return f"{self.method} {self.path}" if self.method else f"Mail to {self.to}"

    def content(self, number: Callable[[str], Any] | None = None) -> Any:
        """The body's JSON. A repeated key could mean one thing here and another to the receiver."""
        try:
            return json.loads(
                self.body, object_pairs_hook=_once_each, parse_float=number, parse_constant=_refuse
            )
        except (ValueError, RecursionError) as error:
            raise Invalid(f"body must be JSON: {str(error)[:100]}") from None

    def encoded(self, endpoint: Endpoint) -> tuple[bytes, str]:
        """The bytes to send, and their media type."""
        if endpoint.encoding == "form":
            # A number goes as it was written, with its last zero and all its digits.
            fields = list(_flat(None, self.content(number=str)))
            return urlencode(fields).encode(), "application/x-www-form-urlencoded"
        return self.body.encode(), "application/json"

    def check(self) -> "Payload":
        if len(self.body) > MAX_BODY_CHARACTERS:
            raise Invalid(f"body may have at most {MAX_BODY_CHARACTERS:,} characters")
        if self.method:
            self._check_request()
        elif len(self.recipients) > MAX_RECIPIENTS:
            raise Invalid(f"A mail may go to at most {MAX_RECIPIENTS} addresses")
        elif not (self.subject.isprintable() and 0 < len(self.subject) <= 500):
            raise Invalid("subject must be one line of 1 to 500 characters")
        elif "=?" in self.subject:
            raise Invalid("subject must not hold =?, which mail programs read as encoded text")
        return self

    def _check_request(self) -> None:
        if self.method not in _METHODS:
            raise Invalid(f"method must be one of {', '.join(_METHODS)}")
        if len(self.path) > 4000 or not _PATH.fullmatch(self.path):
            raise Invalid("path must be percent-encoded ASCII that starts with one /, and no host")
        # Receivers differ in how often they decode, and in what parts a path.
        parts = re.split(r"[/\\;]", unquote(unquote(self.path.partition("?")[0])))
        if {".", ".."} & {part.strip() for part in parts}:
            raise Invalid("path must stay beneath the connection's address")
        if self.body and self.is_read:
            raise Invalid(f"A {self.method} has no body")
        if self.body:
            self._check_body()

    def _check_body(self) -> None:
        content = self.content()
        if not isinstance(content, dict | list):
            raise Invalid("body must be a JSON object or array")
        try:
            json.dumps(content, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise Invalid("body holds half of a character, such as a lone \\ud800") from None


def payload_for(endpoint: Endpoint, method: str | None, path: str, body: Any) -> Payload:
    if endpoint.is_mail:
        return _mail(Payload(body=body).content() if isinstance(body, str) else body).check()
    text = body if isinstance(body, str) else json.dumps(body, indent=2, ensure_ascii=False)
    method = (method or ("GET" if body is None else "POST")).upper()
    path = path if path.startswith("/") or "://" in path.partition("?")[0] else f"/{path}"
    return Payload(method, path, "" if body is None else text).check()


def _mail(body: Any) -> Payload:
    fields = dict(body) if isinstance(body, Mapping) else {}
    if isinstance(fields.get("to"), list):
        fields["to"] = ", ".join(map(str, fields["to"]))
    if fields.keys() != {"to", "subject", "text"} or not all(
        isinstance(v, str) for v in fields.values()
    ):
        raise Invalid('For mail, body must be {"to": ..., "subject": ..., "text": ...}')
    return Payload(to=fields["to"], subject=fields["subject"], body=fields["text"])


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return dict(pairs)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no number")


def _flat(name: str | None, value: Any) -> Iterator[tuple[str, str]]:
    """With brackets, as form-taking APIs spell nested values: `items[0][price]`."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(str(key) if name is None else f"{name}[{key}]", each)
    else:
        yield (
            name or "",
            value if isinstance(value, str) else "" if value is None else json.dumps(value),
        )
