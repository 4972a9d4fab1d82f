"""Writes a marker in each scope, and looks for markers wherever Myelin could have left them."""

import gzip
import json
import os
import secrets
from base64 import b64encode
from pathlib import Path

from tests.support import knowledge
from tests.support.agents import Agent
from tests.support.chat import say
from tests.support.server import eventually


def marker():
    """One word, so that search finds it."""
    return "mk" + secrets.token_hex(8)


def erase(person, scope, **fields):
    request = person.post("/privacy/requests", scope=scope, confirm=True, **fields)
    return certificate_of(person, request)


def certificate_of(person, request):
    path = f"/privacy/requests/{request['id']}"
    eventually(lambda: person.get(path)["status"] == "completed")
    return person.get(f"{path}/certificate")


def counts_in(certificate):
    erased = certificate["statement"]["erased"]
    return {name: count for scope in erased for name, count in scope["events"].items()}


def write_everywhere(person, pull):
    """Needs the room `general`, and a writer of the pull request's repository."""
    marks = {scope: marker() for scope in _WRITERS}
    for scope, write in _WRITERS.items():
        write(person, marks[scope], pull)
    return marks


def _chat(person, mark, _):
    say(person, f"Said {mark}")
    file = {"name": f"{mark}.txt", "content": b64encode(mark.encode()).decode()}
    person.post("/chat/rooms/general/uploads", files=[file])


def _issue(person, mark, _):
    key = person.post("/projects/DX/issues", title=f"Title {mark}", body=f"Body {mark}")["key"]
    person.post(f"/issues/{key}/comments", body=f"```python\n{mark}\n```")
    person.post(f"/issues/{key}/attachments", name="a.txt", content=b64encode(b"held").decode())


def _pull(person, mark, pull):
    pull.comment(f"Remark {mark}", person)
    pull.comment(f"Draft {mark}", person, pending=True)


def _page(person, mark, _):
    knowledge.create(person, f"Page {mark}", f"Block {mark}")


def _agent(person, mark, pull):
    run = Agent(person, "git.merge").run()
    run.ask("git.merge", repo="app", number=pull.number, message=f"Merge {mark}")


def _repository(person, mark, pull):
    commit = pull.view()["head_commit"]
    person.post(f"/repos/app/statuses/{commit}", state="success", context="own", description=mark)


def _skill(person, mark, _):
    person.post("/skill-observations", title=f"Skill {mark}", summary=mark, high_stakes=True)


def _account(person, mark, _):
    person.post("/tokens", name=mark)


_WRITERS = {
    "chat-messages": _chat,
    "issue-text": _issue,
    "git-pull-request-text": _pull,
    "knowledge-pages": _page,
    "agent-data": _agent,
    "repository-text": _repository,
    "skills": _skill,
    "account": _account,
}


def all_that_is_served(person):
    """The API's answers and the pages, for everything that `write_everywhere` touches."""
    issues = person.get("/issues")["items"]
    pages = person.get("/page-tree")["items"]
    gates = person.get("/gates", state="all")["items"]
    paths = [
        *("/issues", "/issue-export", "/inbox", "/chat/rooms/general/messages", "/tokens"),
        "/skills",
        *("/repos/app/pulls/1", "/repos/app/pulls/1/threads"),
        *(f"/issues/{issue['key']}" for issue in issues),
        *(knowledge.path(page) for page in pages),
        *(f"/gates/{gate['id']}" for gate in gates),
    ]
    answers = [json.dumps(person.get(path)) for path in paths]
    drawn = [person.http.get(each["web_url"]) for each in (*issues, *pages, *gates)]
    assert all(response.status_code == 200 for response in drawn)
    return "".join(
        [
            *answers,
            *(response.text for response in drawn),
            json.dumps(person.every("/privacy/export")),
        ]
    )


def files_holding(text, *directories):
    found = []
    # Unlike rglob, this passes over a directory that is removed meanwhile.
    walked = (level for each in directories for level in os.walk(each))
    paths = (Path(parent, name) for parent, _, names in walked for name in names)
    for path in filter(Path.is_file, paths):
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            continue
        if path.suffix == ".gz":
            content = gzip.decompress(content)
        if any(word.encode() in content for word in text):
            found.append(path)
    return found
