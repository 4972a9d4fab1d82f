"""The typed HTTP client. It uses the standard library, which a command line imports quickly."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

import msgspec

from client.edges import edge_address
from domain.inputs import Input
from domain.logins.model import COLLECT_PATH
from domain.logins.operations import Collected, CollectLogin
from domain.operations import API_ROOT, Operation, Output, Request

if TYPE_CHECKING:
    from http.client import HTTPResponse

TIMEOUT_SECONDS = 60
RETRY_PAUSES = (0.2, 0.5, 1.5)
# A server that asks for a longer wait than this is not waited for.
LONGEST_WAIT_SECONDS = 30
_WORTH_RETRYING = (0, 429, 502, 503, 504)


class ApiError(Exception):
    """The Edge refused, or could not be reached, in which case the status is 0."""

    def __init__(self, status: int, code: str, message: str, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.retry_after = retry_after
        # Of the change that failed, if the caller gave none and so could not repeat it.
        self.key: str | None = None

    @property
    def is_passing(self) -> bool:
        return self.status in _WORTH_RETRYING


class _Answer(NamedTuple):
    status: int
    is_json: bool
    retry_after: int
    content: bytes


class _Health(msgspec.Struct):
    parts: dict[str, str]


class Client:
    """It follows no redirect, so the token goes to this Edge alone."""

    def __init__(self, edge: str, token: str) -> None:
        # Imported here, since printing help needs none of it.
        import http.client

        self.edge = edge_address(edge)
        self.token = token
        address = urlsplit(self.edge)
        kinds = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
        self._connection = kinds[address.scheme](address.netloc, timeout=TIMEOUT_SECONDS)

    def call(
        self, operation: Operation[Request, Any, Output], request: Request, key: str | None = None
    ) -> Output:
        return msgspec.json.decode(self.send(operation, request, key), type=operation.output)

    def send(
        self, operation: Operation[Request, Any, Any], request: Request, key: str | None = None
    ) -> bytes:
        return self.request(*_address(operation, request), key)

    def request(self, method: str, target: str, body: bytes | None, key: str | None) -> bytes:
        """The response's JSON. A change is retried under one key, so it happens at most once."""
        headers = self._signed()
        if method != "GET":
            headers["Idempotency-Key"] = os.urandom(16).hex() if key is None else key
        try:
            return self._persist(method, target, body, headers)
        except ApiError as error:
            error.key = None if key else headers.get("Idempotency-Key")
            raise

    def upload(self, target: str, file: BinaryIO) -> bytes:
        """Sends all of a file as the body. Returns the response's JSON."""
        headers = self._signed() | {
            "Content-Type": "application/octet-stream",
            "Content-Length": str(file.seek(0, os.SEEK_END)),
        }
        file.seek(0)
        answer = self._exchange("PUT", target, file, headers)
        if answer.status >= 300:
            raise self._refusal(answer)
        return answer.content

    def lines(self, target: str, headers: dict[str, str]) -> Iterator[bytes]:
        """Those of an event stream, as they arrive."""
        try:
            with self._response("GET", target, None, self._signed() | headers) as response:
                if response.headers.get_content_type() != "text/event-stream":
                    raise self._refusal(_answer(response))
                yield from response
        finally:
            self.close()

    def download(self, target: str, file: BinaryIO) -> None:
        with self._response("GET", target, None, self._signed()) as got:
            if got.status != 200:
                raise self._refusal(_answer(got))
            while chunk := got.read(1 << 20):
                file.write(chunk)
            if got.length:
                raise ConnectionError("the download was cut short")

    def collect_login(self, secret: str) -> str | None:
        """The token, once someone has approved the secret's challenge."""
        response = self._persist(
            "POST", COLLECT_PATH, msgspec.json.encode(CollectLogin(secret)), {}
        )
        return msgspec.json.decode(response, type=Collected).token

    def parts(self) -> dict[str, str]:
        """Whether each part of the installation is `up` or `down`."""
        answer = self._exchange("GET", "/readyz", None, {})
        try:
            return msgspec.json.decode(answer.content, type=_Health).parts
        except msgspec.DecodeError:
            raise self._refusal(answer) from None

    def be_patient(self, seconds: float) -> None:
        """For operations that may rightly take longer than the usual timeout."""
        self.close()
        self._connection.timeout = seconds

    def close(self) -> None:
        self._connection.close()

    def _signed(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    def _persist(
        self, method: str, target: str, body: bytes | None, headers: dict[str, str]
    ) -> bytes:
        pauses = list(RETRY_PAUSES)
        while True:
            try:
                answer = self._exchange(method, target, body, headers)
                if answer.status < 300 and answer.is_json:
                    return answer.content
                raise self._refusal(answer)
            except ApiError as error:
                is_hopeful = error.is_passing and pauses
                if not is_hopeful or error.retry_after > LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(max(pauses.pop(0), error.retry_after))
                # The server may have dropped an idle connection meanwhile.
                self.close()

    def _exchange(
        self, method: str, target: str, body: bytes | BinaryIO | None, headers: dict[str, str]
    ) -> _Answer:
        with self._response(method, target, body, headers) as response:
            return _answer(response)

    @contextmanager
    def _response(
        self, method: str, target: str, body: bytes | BinaryIO | None, headers: dict[str, str]
    ) -> Iterator["HTTPResponse"]:
        from http.client import HTTPException

        try:
            encoded = {name: value.encode() for name, value in headers.items()}
            encoded.setdefault("Content-Type", b"application/json")
            self._connection.request(method, target, body, encoded)
            yield self._connection.getresponse()
        except (OSError, HTTPException) as error:
            self.close()
            cause = getattr(error, "strerror", None) or error
            raise ApiError(0, "unreachable", f"Cannot reach {self.edge}: {cause}") from None
        except ValueError:
            self.close()
            raise ApiError(400, "bad_request", "A token or key must be text on one line") from None

    def _refusal(self, answer: _Answer) -> ApiError:
        try:
            refusal = msgspec.json.decode(answer.content, type=dict[str, dict[str, str]])["error"]
            code, message = refusal["code"], refusal["message"]
        except (msgspec.DecodeError, KeyError):
            code = "bad_response"
            message = f"{self.edge} answered {answer.status}, and not as Myelin would"
        return ApiError(answer.status, code, message, answer.retry_after)


def _answer(response: "HTTPResponse") -> _Answer:
    is_json = response.headers.get_content_type() == "application/json"
    wait = response.headers.get("Retry-After", "")
    return _Answer(response.status, is_json, int(wait) if wait.isdecimal() else 0, response.read())


def _address(operation: Operation[Any, Any, Any], request: Input) -> tuple[str, str, bytes | None]:
    fields = {
        name: value for name, value in msgspec.to_builtins(request).items() if value is not None
    }
    route = next(route for route in operation.routes if fields.keys() >= set(route.parameters))
    parameters = {name: quote(str(fields.pop(name)), safe="") for name in route.parameters}
    target = API_ROOT + route.path.format(**parameters)
    if route.method == "GET":
        return "GET", f"{target}?{urlencode(fields, doseq=True)}", None
    return route.method, target, msgspec.json.encode(fields)
