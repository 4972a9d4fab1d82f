"""`myelin agent thread ssh`, with the system's ssh, and a second process that wants the files."""

import subprocess
import termios
import time

import pytest

from commands.threads.passes import Pass, read_pass, spell_pass
from deploy.workspaces import host_workspaces
from domain.errors import Unavailable
from domain.threads.workspace_operations import RUN_COMMAND, RunCommand
from runners.workspaces import opened
from store.keyring import Keyring
from tests.support.privacy import files_holding, marker
from tests.support.server import eventually


def test_a_command_and_a_terminal(thread):
    done = thread.ssh("--", "cat > note; echo", "--", "$PWD; echo oops >&2; exit 7", stdin="é\n")
    assert (done.returncode, done.stdout, done.stderr) == (7, "-- /workspace\n", "oops\n")
    assert thread.person.get(thread.path)["workspace_bytes"] == 3

    with thread.shell() as shell:
        termios.tcsetwinsize(shell.terminal, (31, 97))
        shell.type("until stty size | grep 31; do sleep 0.1; done; cat note -\n")
        shell.expect("31 97")
        shell.expect("é")
        shell.type("\x03")
        shell.expect("/workspace $")
        shell.type("exit 5\n")
        assert shell.process.wait(30) == 5


@pytest.mark.parametrize("ending", ["shredded", "deactivated"])
def test_an_open_shell_ends_with_its_thread_or_its_person(org, thread, ending):
    mark = marker()
    with thread.shell() as shell:
        shell.type(f"echo {mark} > note; nohup sleep 600 & echo =$((6 * 7))\n")
        shell.expect("=42")
        assert files_holding([mark], *org.server.workspace_directories)
        if ending == "shredded":
            thread.person.call("DELETE", thread.path)
        else:
            org.admin.post("/users/ana/deactivate")
        shell.expect("Myelin: ")
        assert shell.process.wait(30) == 1
    eventually(lambda: not files_holding([mark], *org.server.workspace_directories), seconds=10)


def test_a_pass_opens_one_thread_for_one_key_and_forwards_nothing(thread, tmp_path):
    for name in ("own", "other"):
        subprocess.run(["ssh-keygen", "-qN", "", "-ted25519", "-f", tmp_path / name], check=True)
    public_key = (tmp_path / "own.pub").read_text()
    given = thread.person.post(f"{thread.path}/workspace/shell-passes", public_key=public_key)
    (tmp_path / "hosts").write_text(f"[{given['host']}]:{given['port']} {given['host_key']}\n")

    def complaint(key, *arguments, user=given["user"]):
        command = ["ssh", "-Fnone", "-oBatchMode=yes", "-oIdentityAgent=none", f"-i{key}"]
        command += ["-oUserKnownHostsFile=hosts", f"-p{given['port']}", f"-l{user}"]
        done = subprocess.run(
            [*command, given["host"], *arguments], cwd=tmp_path, input=b"", capture_output=True
        )
        assert done.returncode == 255
        return done.stderr.decode()

    assert "Permission denied" in complaint("other")
    assert "Permission denied" in complaint("own", user=given["user"].replace(thread.id, "0" * 36))
    assert "open failed" in complaint("own", "-W", f"127.0.0.1:{thread.person.server.port}")

    keyring, now = Keyring(None, bytes(32)), int(time.time())
    fresh, stale = (Pass("ab", "cd", thread.id, moment) for moment in (now + 60, now))
    assert read_pass(keyring, spell_pass(keyring, fresh, b"key"), b"key") == fresh
    assert read_pass(keyring, spell_pass(keyring, stale, b"key"), b"key") is None


@pytest.mark.slow
def test_one_process_at_a_time_has_it_open(server, thread, monkeypatch):
    async def append(core, word):
        workspaces = host_workspaces(core)
        try:
            session = await core.sign_in(thread.person.token, "")
            request = RunCommand(thread.id, f"echo {word} >> log; cat log")
            return (await core.execute(session, RUN_COMMAND, request)).output
        finally:
            await workspaces.close()

    monkeypatch.setenv("MYELIN_RUNNER_SANDBOX", "bubblewrap")
    with thread.shell() as shell, monkeypatch.context() as patch:
        patch.setattr(opened, "CLAIM_SECONDS", 0.6)
        with pytest.raises(Unavailable, match="in use on another Edge"):
            server.with_core(append, "refused")
        shell.type("echo first > log; exit\n")
        assert shell.process.wait(30) == 0
    assert server.with_core(append, "second") == "first\nsecond\n"
    assert thread.output_of("cat log") == "first\nsecond\n"
