"""deploy/nginx/myelin.conf, under the nginx that TEST_NGINX names, with a self-signed key."""

import os
import ssl
import subprocess

import httpx
import pytest

from deploy.embedded.services import free_port
from tests.support.git import WorkTree
from tests.support.live import Stream
from tests.support.server import ROOT, Server, eventually

pytestmark = pytest.mark.skipif(not os.environ.get("TEST_NGINX"), reason="needs TEST_NGINX")

SITE = ROOT / "deploy" / "nginx" / "myelin.conf"
PASSWORD = "a ladder of green bottles"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("proxy")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem"
    subject = "-subj /CN=myelin -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), *subject.split()], cwd=home, check=True)
    return home


@pytest.fixture(scope="module")
def server(home):
    """Its `url` is the proxy's, and `port` the Edge's own."""
    port = free_port()
    server = Server(home / "data", MYELIN_PUBLIC_URL=f"https://127.0.0.1:{port}")
    site = SITE.read_text()
    for shipped, here in {
        "127.0.0.1:7420": f"127.0.0.1:{server.port}",
        "listen 80": f"listen 127.0.0.1:{free_port()}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/myelin/tls": str(home),
        "/var/log/nginx": str(home),
    }.items():
        assert shipped in site
        site = site.replace(shipped, here)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    spools = "".join(f"{kind}_temp_path {home}/{kind};" for kind in kinds)
    (home / "nginx.conf").write_text(
        f"daemon off; pid {home}/pid; events {{}} http {{ access_log off; {spools}\n{site} }}"
    )
    command = [os.environ["TEST_NGINX"], "-e", "stderr", "-c", home / "nginx.conf"]
    with server, subprocess.Popen(command) as nginx:
        try:
            server.url = server.environment["MYELIN_PUBLIC_URL"]
            eventually(server.is_whole)
            yield server
        finally:
            nginx.terminate()


def client_at(address, home, url):
    trust = ssl.create_default_context(cafile=home / "fullchain.pem")
    transport = httpx.HTTPTransport(verify=trust, local_address=address)
    return httpx.Client(base_url=url, transport=transport, trust_env=False)


def test_a_browser_signs_in_and_gets_a_secure_cookie(server, admin, browser, home):
    admin.post("/projects/DX/repos", name="platform/api")
    assert admin.get("/repos/platform%2Fapi")["clone_url"].startswith(server.url)
    link = admin.sign_in_link()
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(link)
        page.wait_for_url(f"{server.url}/{admin.org_name}")
        protocol = page.evaluate("performance.getEntriesByType('navigation')[0].nextHopProtocol")
        assert protocol == "h2"
        assert {(each["secure"], each["httpOnly"]) for each in context.cookies()} == {(True, True)}
    assert link.rpartition("/")[2] not in "".join(log.read_text() for log in home.glob("*.log"))


def test_large_pushes_clones_and_lfs_flow_through(home, work, remote, with_lfs, tmp_path):
    work.environment["GIT_SSL_CAINFO"] = str(home / "fullchain.pem")
    large = os.urandom(40 << 20)
    tip = work.commit({"noise": os.urandom(100 << 20), "model.bin": large})
    work.git("push", remote, "main")
    work.git("clone", remote, str(tmp_path / "back"))
    assert WorkTree(tmp_path / "back").git("rev-parse", "HEAD") == tip
    assert (tmp_path / "back" / "model.bin").read_bytes() == large


def test_each_event_arrives_by_itself(admin):
    admin.post("/projects/DX/chat/rooms", name="general")
    with Stream(admin, "chat:general") as stream:
        for body in ("One", "Two"):
            said = admin.post("/chat/rooms/general/messages", body=body)
            assert stream.take(1)[0]["ref"] == said["ref"]


def test_an_address_may_be_as_long_as_without_the_proxy(admin):
    admin.post("/projects/DX/chat/rooms", name=(name := "a" * 80))
    with Stream(admin, *[f"chat:{name}"] * 200) as stream:
        said = admin.post(f"/chat/rooms/{name}/messages", body="One")
        assert stream.take(1)[0]["ref"] == said["ref"]


def test_guesses_are_counted_by_the_clients_true_address(server, org, home):
    def sign_in(client, password, claimed):
        form = {"organisation": org.name, "name": "member", "password": password}
        return client.post("/sign-in", data=form, headers={"X-Forwarded-For": claimed}).status_code

    link = org.admin.post("/invitations", name="member")["link"]
    guesser = client_at("127.0.0.5", home, server.url)
    guesser.post(link, data={"password": PASSWORD, "repeated_password": PASSWORD})
    guesser.cookies.clear()
    statuses = [sign_in(guesser, "wrong", f"192.0.2.{number}") for number in range(11)]
    assert statuses == [401] * 10 + [429]
    # Going round the proxy gains nothing, and another person behind it is not held back.
    direct = client_at("127.0.0.5", home, f"http://127.0.0.1:{server.port}")
    assert sign_in(direct, PASSWORD, "192.0.2.99") == 429
    assert sign_in(client_at("127.0.0.6", home, server.url), PASSWORD, "127.0.0.5") == 303
