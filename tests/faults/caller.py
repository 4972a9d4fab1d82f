"""A person on an unreliable network, who repeats each request until it is answered."""

import secrets
import time

import httpx

PATIENCE_SECONDS = 120
# Shorter than a long pause, so that a retry races the request that it repeats.
TIMEOUT_SECONDS = 3


class Violation(Exception):
    """A broken promise. Its text begins with which: lost, doubled, stale, corrupt, or unclear."""


def require(promise_holds, violation):
    if not promise_holds:
        raise Violation(violation)


def persist(attempt, what):
    """Calls it until it gives something other than None."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (result := attempt()) is None:
        require(time.monotonic() < deadline, f"stuck: {what} for {PATIENCE_SECONDS} s")
        time.sleep(0.05)
    return result


class Caller:
    def __init__(self, person, wire):
        self.person = person
        self._wire = wire
        self.http = httpx.Client(
            base_url=f"{wire.url}/api/v1",
            headers=person.http.headers,
            timeout=TIMEOUT_SECONDS,
            trust_env=False,
            verify=False,
        )

    def request(self, method, path, /, **fields):
        content = {"params" if method == "GET" else "json": fields}
        headers = {"Idempotency-Key": secrets.token_hex()}

        def attempt():
            try:
                response = self.http.request(method, path, headers=headers, **content)
            except httpx.TransportError:
                return None
            return None if response.status_code == httpx.codes.SERVICE_UNAVAILABLE else response

        return persist(attempt, f"{method} {path} was not answered")

    def call(self, method, path, /, **fields):
        response = self.request(method, path, **fields)
        require(response.is_success, f"refused: {method} {path}: {response.text}")
        return response.json()

    def get(self, path, /, **fields):
        return self.call("GET", path, **fields)

    def post(self, path, /, **fields):
        return self.call("POST", path, **fields)

    def remote(self, repo):
        direct = self.person.server.url.removeprefix("http://")
        return self.person.remote(repo).replace(direct, self._wire.url.removeprefix("http://"))
