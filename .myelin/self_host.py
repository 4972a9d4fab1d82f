"""Loads this checkout, and its known gaps as issues, into the installation that `myelin` uses.

It can be run again: new commits are pushed and new gaps filed.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MYELIN = Path(sys.executable).with_name("myelin")
PREFIX, REPO = "MYE", "myelin"
GAPS = Path("docs/known-gaps.md")


def myelin(*arguments: str, stdin: str = "") -> str:
    command = [MYELIN, "--project", PREFIX, *arguments]
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def exists(*arguments: str) -> bool:
    done = subprocess.run([MYELIN, "--project", PREFIX, *arguments], capture_output=True)
    return done.returncode == 0


def gaps(docs_url: str) -> Iterator[dict[str, object]]:
    for section in GAPS.read_text().split("\n## ")[1:]:
        heading, _, lines = section.partition("\n")
        for title, body in re.findall(r"^- \*\*(.+?)\.\*\* (.+)$", lines, re.MULTILINE):
            # A link into the docs must also work from an issue. Anchors there start with `doc-`.
            linked = re.sub(r"\]\((?=[\w-]+\.md)", f"]({docs_url}/", body)
            linked = linked.replace(".md#", ".md#doc-")
            yield {"source_id": title, "title": title, "body": linked, "labels": [heading]}


def push(clone_url: str) -> None:
    # In the environment, since other users can read a command line.
    header = f"Authorization: Bearer {myelin('auth', 'token').strip()}"
    signed_in = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"http.{clone_url}.extraHeader",
        "GIT_CONFIG_VALUE_0": header,
    }
    command = ["git", "push", clone_url, "HEAD:refs/heads/main"]
    if status := subprocess.call(command, env=os.environ | signed_in):
        sys.exit(status)


def main() -> None:
    if not exists("project", "show"):
        myelin("project", "create", "Myelin", "--prefix", PREFIX)
    if not exists("repo", "view", REPO):
        myelin("repo", "create", REPO)
    repo = json.loads(myelin("repo", "view", REPO, "--json"))
    push(repo["clone_url"])
    me, docs_url = json.loads(myelin("api", "me"))["name"], f"{repo['web_url']}/-/files/main/docs"
    records = json.dumps({"records": [gap | {"author": me} for gap in gaps(docs_url)]})
    print(myelin("issue", "import", "--job", "known-gaps", "--input", "-", "--run", stdin=records))
    print(f"The code is at {repo['web_url']}")


main()
