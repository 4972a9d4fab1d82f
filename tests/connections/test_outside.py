"""In one module, because its installation must be started with its receivers listed."""

import json
import ssl
import threading
from base64 import b64encode
from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from playwright.sync_api import expect
from standardwebhooks import Webhook

from deploy.embedded.services import free_port
from tests.support.agents import Agent, cards_of
from tests.support.chat import make_room, say
from tests.support.forge import self_signed
from tests.support.people import Organisation
from tests.support.privacy import files_holding
from tests.support.receivers import Receiver
from tests.support.server import Server, eventually

SECRET = "s3cret/<key>+for=billing"


class Mailbox:
    def __init__(self):
        self.received = []

    async def handle_DATA(self, _, __, envelope):  # noqa: N802
        self.received.append(envelope)
        return f"250 Taken from the holder of {SECRET}"


def check_login(_server, _session, _envelope, _mechanism, given):
    is_right = (given.login, given.password) == (b"us@example.test", SECRET.encode())
    return AuthResult(success=is_right, handled=False)


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder, tls = tmp_path_factory.mktemp("outside"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate = self_signed(folder / "mail.pem")
    tls.load_cert_chain(certificate)
    mail = Controller(
        Mailbox(),
        hostname="127.0.0.1",
        port=free_port(),
        tls_context=tls,
        require_starttls=True,
        auth_required=True,
        authenticator=check_login,
    )
    mail.start()
    with Receiver() as receiver:
        listed = f"{receiver.address} 127.0.0.1:{mail.port}"
        with Server(
            folder / "data", MYELIN_EGRESS_ALLOW=listed, SSL_CERT_FILE=str(certificate)
        ) as server:
            yield SimpleNamespace(server=server, receiver=receiver, mail=mail)
    mail.stop()


@pytest.fixture
def org(outside):
    return Organisation(outside.server)


@pytest.fixture
def receiver(outside):
    outside.receiver.requests.clear()
    return outside.receiver


@pytest.fixture
def run(admin, receiver):
    connect(admin, "billing", f"{receiver.url}/v1")
    return Agent(admin, "connections.call", "issues.view").run()


def connect(person, name, url, secret=SECRET, **fields):
    return person.post("/projects/DX/connections", name=name, url=url, secret=secret, **fields)


def charge(run, **more):
    return run.call(
        "connections.call",
        connection="billing",
        path="/charges",
        body={"amount": 5},
        idempotency_key="once",
        **more,
    )


def outcome(person, number=1):
    def ended():
        action = person.get(f"/projects/DX/actions/{number}")
        return action if action["status"] not in ("pending", "ready", "started") else None

    return eventually(ended)


@pytest.mark.slow
def test_a_read_passes_and_its_secret_is_nowhere_though_it_is_echoed(outside, admin, receiver, run):
    added = admin.myelin("connection", "add", "shop", "--url", receiver.url, stdin=f"{SECRET}\n")
    connect(admin, "basic", receiver.url, f"user:{SECRET}", auth="basic")
    connect(admin, "query", receiver.url, auth="query", auth_name="key")
    connect(admin, "header", receiver.url, auth="header", auth_name="X-Key")
    names = ("billing", "shop", "basic", "query", "header")
    replies = [
        run.do("connections.call", connection=name, path="items?page=2")["reply"] for name in names
    ]

    another = run.call("connections.call", connection="query", path="items?KEY=another")
    assert "the connection's own" in another["message"]

    sent = receiver.requests
    assert (sent[0].path, sent[0].headers["authorization"]) == (
        "/v1/items?page=2",
        f"Bearer {SECRET}",
    )
    assert (
        sent[2].headers["authorization"] == f"Basic {b64encode(f'user:{SECRET}'.encode()).decode()}"
    )
    assert (sent[3].path.count("&key=s3cret"), sent[4].headers["x-key"]) == (1, SECRET)
    assert all("***" in reply["body"] for reply in replies)
    served = [replies, added.stdout, admin.get("/connections"), admin.every("/privacy/export")]
    assert not any(form in json.dumps(served) for form in ("s3cret", "dXNlcjpzM2NyZX"))
    assert files_holding(["s3cret"], outside.server.data) == []


def test_what_could_never_be_sent_is_refused_or_fails_plainly(admin, receiver):
    fields = {"name": "shop", "url": receiver.url, "secret": SECRET}
    odd = admin.request("POST", "/projects/DX/connections", **fields, idempotency_header="Clé")
    assert odd.status_code == 422
    # No request can be built for this host, so nothing is looked up.
    connect(admin, "nowhere", "https://xn--a.invalid")
    call = admin.post("/connection-calls", connection="nowhere")
    assert (call["status"], call["reason"][:20]) == ("failed", "it could not connect")


def test_nothing_leads_away_from_the_connections_address(admin, receiver, run):
    for path in (
        "//elsewhere.test/",
        "https://elsewhere.test/",
        "/a/../../x",
        "/%2e%2e/x",
        "/a\\b",
        "/a b",
    ):
        assert run.refusal("connections.call", connection="billing", path=path)[0] == 422, path
    receiver.script["/v1/moved"] = [lambda _: (302, {"Location": f"{receiver.url}/other"}, b"")]
    receiver.script["/v1/long"] = [lambda _: (200, {}, b"x" * 5_000_000)]
    assert run.do("connections.call", connection="billing", path="/moved")["reply"]["status"] == 302
    assert run.do("connections.call", connection="billing", path="/long")["reply"]["is_cut"]
    assert len(receiver.requests) == 2

    with Receiver() as unlisted:
        for name, url in (("plain", unlisted.url), ("private", f"https://{unlisted.address}")):
            connect(admin, name, url)
            assert "MYELIN_EGRESS_ALLOW" in run.call("connections.call", connection=name)["message"]
        assert unlisted.requests == []


def test_an_action_waits_and_what_was_edited_in_the_browser_arrives_once(
    org, admin, receiver, run, browse
):
    gate = charge(run)["gate"]
    assert org.add("ro", "reader").request("POST", f"/gates/{gate}/approve").status_code == 404
    broken = admin.request("POST", f"/gates/{gate}/approve", edit={"body": "{amount: 3}"})
    assert (broken.status_code, receiver.requests) == (422, [])

    page = browse(org.add("ada", "writer"))
    page.goto(f"{org.server.url}/{org.name}/projects/DX/connections")
    page.get_by_role("link", name="POST /charges").click()
    page.get_by_role("link", name="Decide").click()
    page.get_by_label("body").fill('{"amount": 3}')
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("ada").first).to_be_visible()

    assert outcome(admin)["approved_by"] == "ada"
    assert charge(run)["result"]["sent"]["body"] == '{"amount": 3}'
    assert [request.body for request in receiver.requests] == [b'{"amount": 3}']
    assert admin.get("/audit/entries", event="agent.gate.approved")["items"][0]["actor"] == "ada"


@pytest.mark.parametrize("ending", ["reject", "suspend", "remove"])
def test_an_action_is_not_sent_once_something_has_ended_it(admin, receiver, run, ending):
    gate = charge(run)["gate"]
    if ending == "remove":
        admin.call("DELETE", "/projects/DX/connections/billing")
        connect(admin, "billing", f"{receiver.url}/another")
    else:
        admin.post(f"/gates/{gate}/reject" if ending == "reject" else f"{run.agent.path}/suspend")
    admin.request("POST", f"/gates/{gate}/approve")
    assert outcome(admin)["status"] == ("rejected" if ending == "reject" else "withdrawn")
    assert receiver.requests == []


def test_a_run_that_has_read_a_confidential_issue_cannot_even_read_outside_unasked(
    admin, receiver, run
):
    admin.post("/projects/DX/issues", title="Embargoed", confidential=True)
    run.do("issues.view", key="DX-1")
    run.ask("connections.call", connection="billing", path="/search?q=Embargoed")
    assert receiver.requests == []


def test_a_sender_that_is_killed_is_not_repeated_unless_the_receiver_can_tell(
    outside, admin, receiver, run
):
    connect(admin, "careful", f"{receiver.url}/v2", encoding="form", idempotency_header="Once")
    released = threading.Event()
    for path in ("/v1/charges", "/v2/charges"):
        receiver.script[path] = [lambda _: released.wait(30) and None]
    careful = run.ask(
        "connections.call", connection="careful", path="/charges", body={"to": {"id": 7}}
    )
    for gate in (careful, charge(run)["gate"]):
        admin.post(f"/gates/{gate}/approve")
    eventually(lambda: len(receiver.requests) == 2)
    outside.server.child("runner").kill()

    assert (outcome(admin, 1)["status"], outcome(admin, 2)["status"]) == ("done", "unknown")
    released.set()
    first, second = receiver.at("/v2")
    assert (first.headers["once"], first.body) == (second.headers["once"], b"to%5Bid%5D=7")
    doubt = charge(run)
    assert (doubt["status"], len(cards_of(admin))) == ("pending", 1)
    admin.post(f"/gates/{doubt['gate']}/approve")
    assert charge(run)["result"]["note"] == "admin found that it had arrived"
    assert len(receiver.at("/v1")) == 1


def test_mail_goes_from_the_connections_sender_to_whom_the_card_said(outside, admin, run):
    url = f"smtp://us%40example.test@127.0.0.1:{outside.mail.port}"
    connect(admin, "post", url, sender="us@example.test")
    mail = {"to": "a@example.test", "subject": "Zapłać", "text": "Please pay.\n.\nThanks"}
    for wrong in (
        {"subject": "Hi\r\nBcc: b@example.test"},
        {"to": "a@example.test>\nRCPT"},
        {"bcc": "b"},
    ):
        assert run.refusal("connections.call", connection="post", body=mail | wrong)[0] == 422
    gate = run.ask("connections.call", connection="post", body=mail)
    admin.post(f"/gates/{gate}/approve", edit={"to": "c@example.test"})

    reply = outcome(admin)["reply"]
    assert (reply["status"], reply["body"]) == (250, "Taken from the holder of ***")
    (envelope,) = outside.mail.handler.received
    message = message_from_bytes(envelope.content, policy=policy.default)
    assert (envelope.mail_from, envelope.rcpt_tos) == ("us@example.test", ["c@example.test"])
    assert (message["Subject"], message.get_content().splitlines()) == (
        "Zapłać",
        mail["text"].splitlines(),
    )


@pytest.mark.slow
def test_a_webhook_is_signed_retried_and_told_only_what_the_project_may_see(org, admin, receiver):
    ada, hooks = org.add("ada", "maintainer"), "/projects/DX/webhooks"
    assert ada.request("POST", hooks, url=receiver.url, event=["isue"]).status_code == 422
    hook = ada.post(
        hooks, url=f"{receiver.url}/hook", event=["issue.issue.created", "chat.message"]
    )
    receiver.script["/hook"] = [lambda _: (503, {}, b"")]
    admin.post("/projects", name="Other", prefix="OT")
    admin.call("PUT", "/projects/OT/members/ada", role="reader")
    admin.post("/projects/OT/issues", title="Another project's")
    admin.post("/projects/DX/issues", title="Embargoed", confidential=True)
    admin.post("/projects/DX/issues", title="For all")

    def log():
        return admin.get(f"{hooks}/{hook['id']}/deliveries")["items"]

    eventually(lambda: [each["status"] for each in log()] == ["delivered"])
    assert [attempt["answer"] for attempt in log()[0]["attempts"]] == [503, 200]
    first, second = receiver.requests
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    told = Webhook(hook["secret"]).verify(second.body, second.headers)
    assert (told["type"], told["data"]["key"], told["data"]["title"]) == (
        "issue.issue.created",
        "DX-2",
        "For all",
    )
    assert admin.get(hooks)["items"][0]["secret"] is None

    page = admin.http.post(
        f"/{org.name}{hooks}", data={"action": "add", "url": receiver.url, "events": "ci"}
    )
    assert page.text.count("Deliveries") == 2

    make_room(admin)
    say(admin, "Hello")
    eventually(lambda: len(receiver.requests) == 3)
    admin.call("DELETE", "/projects/DX/members/ada")
    admin.post(f"{hooks}/{hook['id']}/deliveries/1/again")
    eventually(lambda: log()[0]["status"] == "failed")
    assert len(receiver.requests) == 3
