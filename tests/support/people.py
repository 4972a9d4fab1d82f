"""An organisation and its people, who act through the public interfaces."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import httpx
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from deploy import admin


def new_ssh_public_key():
    key = Ed25519PrivateKey.generate().public_key()
    return key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


class Person:
    def __init__(self, server, org_name, name, token=None):
        self.server = server
        self.org_name = org_name
        self.name = name
        self.token = token or server.with_core(admin.issue_token, org_name, name)
        self.http = httpx.Client(
            base_url=server.url,
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=60,
            trust_env=False,
            verify=False,  # Loading the certificate store is slow, and this is plain HTTP.
        )

    def holding(self, token):
        """The same person, with another of their tokens."""
        return Person(self.server, self.org_name, self.name, token)

    def request(self, method, path, /, key=None, **fields):
        """The API's response, whatever its status."""
        place = "params" if method == "GET" else "json"
        headers = {"Idempotency-Key": key} if key else {}
        return self.http.request(method, f"/api/v1{path}", headers=headers, **{place: fields})

    def call(self, method, path, /, key=None, **fields):
        response = self.request(method, path, key, **fields)
        assert response.is_success, response.text
        return response.json()

    def get(self, path, /, **fields):
        return self.call("GET", path, **fields)

    def post(self, path, /, key=None, **fields):
        return self.call("POST", path, key, **fields)

    def every(self, path, /, **fields):
        """All items of a list, page by page."""
        page = self.get(path, **fields)
        items = page["items"]
        while page["next_cursor"]:
            page = self.get(path, **fields, cursor=page["next_cursor"])
            items += page["items"]
        return items

    def myelin(self, *arguments, **environment):
        credentials = {"MYELIN_EDGE": self.server.url, "MYELIN_TOKEN": self.token}
        return self.server.myelin(*arguments, **credentials | environment)

    def remote(self, repo):
        address = self.server.url.replace("://", f"://anyone:{self.token}@")
        return f"{address}/git/{self.org_name}/{repo}.git"

    def sign_in_link(self):
        return self.server.with_core(admin.issue_link, self.org_name, self.name)


class Organisation:
    """With `project`, it starts with the project DX. With `name`, it is one that exists."""

    def __init__(self, server, project=True, name=None):
        self.server = server
        self.name = name or server.with_core(admin.add_organisation, f"org-{secrets.token_hex(4)}")
        self.admin = Person(server, self.name, "admin")
        self.id = self.admin.token[4:20]
        if project and not name:
            self.admin.post("/projects", name="Developer experience", prefix="DX")

    def add(self, name, role=None):
        """With a role, they join DX."""
        self.admin.post("/users", name=name)
        if role:
            self.admin.call("PUT", f"/projects/DX/members/{name}", role=role)
        return Person(self.server, self.name, name)

    @property
    def head(self):
        return self.server.sql("SELECT position FROM log.heads WHERE org = %s", [self.id])[0][0]


def race(count, act):
    """Calls `act(index)` on `count` threads that start together."""
    barrier = Barrier(count)

    def run(index):
        barrier.wait()
        return act(index)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(run, range(count)))
