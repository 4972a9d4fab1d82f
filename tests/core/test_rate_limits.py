import secrets
from contextlib import suppress

import httpx
import pytest

from client import api
from domain.errors import RateLimited
from domain.people.operations import WHO_AM_I
from edge.limits import Limiter
from store.valkey import SharedCounts
from tests.support.people import Organisation
from tests.support.server import Server, run_async


def admitted(limiter, caller, tries=100, is_browser=False):
    count = 0
    with suppress(RateLimited):
        while count < tries:
            limiter.admit(caller, is_browser)
            count += 1
    return count


def test_machines_are_stopped_before_people_until_the_window_ends():
    now = 1003.5
    limiter = Limiter(1, None, lambda: now)
    assert admitted(limiter, "a") == 10
    assert admitted(limiter, "a", is_browser=True) == 10
    assert admitted(limiter, "b") == 10
    with pytest.raises(RateLimited) as refusal:
        limiter.admit("a")
    assert refusal.value.retry_after == 7
    now += 7
    assert admitted(limiter, "a") == 10
    assert admitted(Limiter(0, None), "a") == 100


def test_edges_pool_their_counts_in_valkey(server):
    async def two_edges():
        caller, url = secrets.token_hex(8), server.settings.valkey_url
        first, second = (Limiter(1, SharedCounts(url), lambda: 0) for _ in range(2))
        for limiter, tries in ((first, 6), (second, 1)):
            admitted(limiter, caller, tries)
            await limiter.pool()
        return admitted(second, caller)

    assert run_async(two_edges()) == 3


@pytest.mark.slow
def test_the_limit_holds_and_myelin_serves_while_valkey_hangs(tmp_path):
    with Server(tmp_path / "data", MYELIN_RATE_LIMIT="1") as server:
        org = Organisation(server, project=False)
        browser = httpx.Client(trust_env=False)
        browser.get(org.admin.sign_in_link())
        server.child("valkey").suspend()
        try:
            answers = (org.admin.request("GET", "/me") for _ in range(1000))
            refused = next(answer for answer in answers if answer.status_code != 200)
            assert (refused.status_code, refused.json()["error"]["code"]) == (429, "rate_limited")
            assert 1 <= int(refused.headers["Retry-After"]) <= 10
            assert browser.get(f"{server.url}/{org.name}").status_code == 200
            with httpx.Client(trust_env=False) as stranger:
                address = f"{server.url}/git/{org.name}/a.git/info/refs?service=git-upload-pack"
                assert any(stranger.get(address).status_code == 429 for _ in range(1000))
        finally:
            server.child("valkey").resume()


def test_the_client_waits_as_long_as_it_is_told(monkeypatch):
    error = b'{"error": {"code": "rate_limited", "message": "Wait"}}'
    answers = [api._Answer(429, True, wait, error) for wait in (7, 3600)]
    waits, client = [], api.Client("http://edge.test", "token")
    monkeypatch.setattr(client, "_exchange", lambda *_: answers.pop(0))
    monkeypatch.setattr(api, "time", type("Clock", (), {"sleep": waits.append}))
    with pytest.raises(api.ApiError, match="Wait"):
        client.call(WHO_AM_I, WHO_AM_I.input())
    assert waits == [7]
