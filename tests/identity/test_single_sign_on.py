"""Against oidc-provider-mock, which is another project's provider, in a real browser."""

import base64
import hashlib
import os
import re
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from domain.accounts.joining import may_join, name_from, rules_for
from store.settings import SetupError, read_settings
from tests.support.people import Organisation, Person
from tests.support.server import ROOT, Server


class Provider:
    def __init__(self, port):
        self.url = f"http://localhost:{port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, verify=False)

    def do(self, action):
        return self.http.post(f"/test/{action}").raise_for_status().text

    def knows(self, subject, **claims):
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()


@pytest.fixture(scope="module")
def running_provider():
    subprocess.run(["make", "--silent", ".venv/provider/.installed"], cwd=ROOT, check=True)
    command = [ROOT / ".venv/provider/bin/python", Path(__file__).with_name("provider.py")]
    without_tls = os.environ | {"AUTHLIB_INSECURE_TRANSPORT": "1"}
    with subprocess.Popen(command, env=without_tls, stdout=subprocess.PIPE) as process:
        yield Provider(int(process.stdout.readline()))
        process.terminate()


@pytest.fixture
def provider(running_provider):
    running_provider.do("rotate")
    return running_provider


@pytest.fixture(scope="module")
def sso(running_provider, tmp_path_factory):
    server = Server(
        tmp_path_factory.mktemp("sso") / "data",
        MYELIN_OIDC_ISSUER=running_provider.url,
        MYELIN_OIDC_CLIENT_ID="myelin",
        MYELIN_OIDC_CLIENT_SECRET="the client's secret",
        MYELIN_OIDC_JOIN="example.test, group:staff",
    )
    with server:
        yield server


@pytest.fixture
def owner(sso):
    return Person(sso, "team", "admin")


@pytest.fixture
def leave(sso, browse):
    """Opens a new browser at the address, and takes it to the provider's form."""

    def leave_from(address=f"{sso.url}/team/settings", button="Continue with localhost", who=None):
        page = browse(who)
        # The mock's page names a stylesheet on the internet.
        page.route(re.compile("^https:"), lambda route: route.abort())
        page.goto(address)
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("heading", name="Authorize Client")).to_be_visible()
        return page

    return leave_from


def authorise(page, subject):
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()
    return page


def expect_in(page, name):
    expect(page.get_by_text(f"You are {name}, ")).to_be_visible()


def expect_refused(page, cause):
    expect(page.get_by_role("alert")).to_contain_text(cause)
    assert "myelin_session" not in [cookie["name"] for cookie in page.context.cookies()]


def test_joining_with_pkce_and_returning_as_the_same_subject(provider, leave, owner):
    provider.knows("1", email="First@Example.test", email_verified=True)
    page = leave()
    asked = httpx.URL(page.url).params
    expect_in(authorise(page, "1"), "first")
    expect(page.get_by_label("E-mail address")).to_have_value("First@Example.test")
    # The mock does not check PKCE, so this does, by RFC 7636.
    digest = hashlib.sha256(provider.do("verifier").encode()).digest()
    assert asked["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip("=")
    assert asked["code_challenge_method"] == "S256"

    # The provider has rotated its key, and has given the address to someone else.
    provider.do("rotate")
    provider.knows("1", email="renamed@elsewhere.test", email_verified=True)
    provider.knows("2", email="First@Example.test", email_verified=True)
    expect_in(authorise(leave(), "1"), "first")
    expect_refused(authorise(leave(), "2"), "not linked to anyone")

    owner.post("/users/first/deactivate")
    expect_refused(authorise(leave(), "1"), "deactivated")


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "outsider@notexample.test", "email_verified": True},
        {"email": "unverified@example.test", "email_verified": False},
        {"email": "someone@example.test", "email_verified": True, "preferred_username": "admin"},
    ],
)
def test_who_may_not_join(provider, leave, owner, claims):
    before = owner.every("/users")
    provider.knows("3", **claims)
    expect_refused(authorise(leave(), "3"), "not linked to anyone")
    assert owner.every("/users") == before


@pytest.mark.slow
def test_an_answer_must_match_the_browser_that_asked(provider, leave):
    provider.knows("4", email="careful@example.test", email_verified=True)
    for altered, cause in [("state", "began in another browser"), ("nonce", "sign-on failed")]:
        page = leave()
        page.goto(str(httpx.URL(page.url).copy_set_param(altered, "another")))
        expect_refused(authorise(page, "4"), cause)

    page = leave()
    page.context.clear_cookies()
    expect_refused(authorise(page, "4"), "began in another browser")
    page = leave()
    page.get_by_role("button", name="Deny").click()
    expect_refused(page, "did not sign you in")


def test_a_key_that_the_provider_does_not_publish_is_refused(provider, leave):
    provider.knows("5", email="unsigned@example.test", email_verified=True)
    provider.do("publish-another-key")
    expect_refused(authorise(leave(), "5"), "Single sign-on failed")


@pytest.mark.slow
def test_an_invitation_or_the_settings_link_an_account(sso, provider, leave, owner):
    link = owner.post("/invitations", name="guest")["link"]
    expect(authorise(leave(link), "6")).to_have_url(f"{sso.url}/team")
    assert httpx.get(link).status_code == 401
    page = authorise(leave(), "6")
    expect_in(page, "guest")
    page.get_by_role("button", name="Unlink").click()
    expect(page.get_by_role("alert")).to_contain_text("Set a password first")

    taken = authorise(leave(button="Link an account", who=owner), "6")
    expect(taken.get_by_role("alert")).to_contain_text("linked to someone else")
    expect_in(authorise(leave(button="Link an account", who=owner), "7"), "admin")
    expect_in(authorise(leave(), "7"), "admin")
    owner.call("PUT", "/account/password", password="a ladder of green bottles")
    assert owner.myelin("account", "unlink").returncode == 0
    expect_refused(authorise(leave(), "7"), "not linked to anyone")


def test_a_group_may_join_only_the_organisation_of_its_rule(sso, provider, leave):
    other = Organisation(sso, project=False)
    provider.knows("8", preferred_username="neighbour", groups=["staff"])
    expect_refused(authorise(leave(f"{sso.url}/{other.name}"), "8"), "not linked to anyone")
    expect_in(authorise(leave(), "8"), "neighbour")


def test_rules_for_joining():
    setting = "@Example.test, one@else.test,, Lab = group:Staff, open=anyone"
    first, lab = rules_for(setting, "team", True), rules_for(setting, "lab", False)
    for email, admitted in [
        ("a@example.TEST", True),
        ("one@else.test", True),
        ("two@else.test", False),
        ("a@sub.example.test", False),
        ("example.test", False),
    ]:
        assert may_join(first, {"email": email, "email_verified": "true"}) == admitted
    assert may_join(lab, {"groups": ["Staff"]})
    assert not may_join(lab, {"groups": "Former Staff"})
    assert may_join(rules_for(setting, "open", False), {})
    assert not may_join(rules_for("", "team", True), {"email": "a@b.test", "email_verified": True})
    assert name_from({"preferred_username": "名前", "name": "Café Owner"}) == "cafe-owner"


@pytest.mark.parametrize(
    ("issuer", "cause"),
    [("http://id.example.test", "https://"), ("https://id.example.test", "CLIENT_ID")],
)
def test_wrong_settings_stop_the_start(issuer, cause):
    given = {"MYELIN_DATA": "data", "MYELIN_DATABASE_URL": "unused", "MYELIN_OIDC_ISSUER": issuer}
    with pytest.raises(SetupError, match=cause):
        read_settings(given)
