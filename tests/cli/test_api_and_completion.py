import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.threads import Shell

PATH = f"{Path(sys.executable).parent}:{os.environ['PATH']}"


def test_any_request_is_sent_once_and_lists_are_followed_to_their_end(admin):
    create = ["api", "-X", "post", "projects/DX/issues", "--idempotency-key", "once"]
    for _ in range(2):
        made = admin.myelin(*create, "-f", "title=a=b é", "-F", "confidential=true")
    assert (json.loads(made.stdout)["key"], json.loads(made.stdout)["title"]) == ("DX-1", "a=b é")
    assert admin.get("/issues/DX-1")["confidential"]
    admin.myelin(*create[:4], "--input", "-", stdin='{"title": "Second"}')

    listed = admin.myelin("api", "/api/v1/issues?limit=1", "-f", "state=all", "--paginate")
    assert {json.loads(line)["title"] for line in listed.stdout.splitlines()} == {"a=b é", "Second"}

    assert "Give a path" in admin.myelin("api", "http://127.0.0.1:1/issues").stderr
    assert "not a list" in admin.myelin("api", "issues/DX-1", "--paginate").stderr
    assert "is not JSON" in admin.myelin(*create, "-F", "title=word").stderr
    assert admin.myelin("api", "issues/DX-9").returncode == 1


def test_bash_completes_verbs_options_and_choices():
    script = """
        eval "$(myelin completion bash)"
        compopt() { :; }
        for COMP_LINE in "myelin iss" "myelin issue reo" "myelin issue list --state cl"; do
            COMP_POINT=${#COMP_LINE}
            _python_argcomplete myelin
            echo "${COMPREPLY[@]}"
        done
    """
    done = subprocess.run(
        ["bash", "-c", script], env=os.environ | {"PATH": PATH}, capture_output=True, text=True
    )
    assert done.stdout.split() == ["issue", "reopen", "closed"], done.stderr


@pytest.mark.skipif(not shutil.which("fish"), reason="fish is not installed")
def test_fish_completes_verbs_and_choices(shell):
    asked = "complete -C 'myelin issue reo'; complete -C 'myelin issue list --state cl'"
    done = subprocess.run(
        ["fish", "--no-config", "-c", f"myelin completion fish | source; {asked}"],
        env=shell.environment | {"PATH": PATH, "HOME": str(shell.directory)},
        capture_output=True,
        text=True,
    )
    words = [line.partition("\t")[0] for line in done.stdout.splitlines()]
    assert words == ["reopen", "closed"], done.stderr


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
def test_zsh_completes_at_the_tab_key(shell):
    ours, theirs = pty.openpty()
    shell.write(
        ".zshrc", 'autoload compinit; compinit -uD; eval "$(myelin completion zsh)"; PS1=Ready'
    )
    environment = shell.environment | {
        "PATH": PATH,
        "ZDOTDIR": str(shell.directory),
        "TERM": "dumb",
    }
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(["setsid", "--ctty", "zsh"], env=environment, **terminal) as zsh:
        try:
            typist = Shell(zsh, ours)
            typist.expect("Ready")
            typist.type("myelin issue reo\t")
            typist.expect("pen")
            typist.type("\x15myelin issue list --state cl\t")
            typist.expect("osed")
        finally:
            zsh.kill()
            os.close(ours)
            os.close(theirs)
