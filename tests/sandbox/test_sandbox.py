import asyncio
import io
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from runners.egress import Guard
from runners.sandbox.images import current_image, import_image
from runners.sandbox.layout import python_command
from runners.sandbox.limits import Limits
from runners.sandbox.sandbox import SandboxError, Terminal
from store.settings import SetupError
from tests.support.server import run_async

needs_tar_filters = pytest.mark.skipif(
    not hasattr(tarfile, "tar_filter"), reason="this Python is refused for importing an image"
)


def inside(sandboxes, act, **options):
    async def run():
        async with sandboxes.open(Limits(seconds=60), **options) as sandbox:
            return await act(sandbox)

    return run_async(run())


async def said(sandbox, script):
    finished = await sandbox.run(["bash", "-ec", script])
    assert finished.status == 0, finished.errors
    return finished.output.decode().strip()


def test_commands_share_files_and_background_processes(sandboxes):
    async def act(sandbox):
        await said(sandbox, "echo kept > /tmp/note; sleep 50 & echo $! > ~/pid")
        script = "kill -0 $(cat ~/pid); ls /tmp/note; cat /tmp/note"
        assert await said(sandbox, script) == "/tmp/note\nkept"
        script = "echo $WORD; echo bad > /dev/stderr; exit 3"
        assert await sandbox.run(["sh", "-c", script], {"WORD": "é"}) == (
            3,
            b"\xc3\xa9\n",
            b"bad\n",
        )
        with pytest.raises(SandboxError, match="No such file"):
            await sandbox.run(["no-such-program"])
        with pytest.raises(SandboxError, match="output limit of 1,000 bytes"):
            await sandbox.run(["seq", "1000000"], max_bytes=1000)
        with pytest.raises(SandboxError, match=r"time limit of 0\.1 seconds"):
            await sandbox.run(["sleep", "50"], seconds=0.1)

        content = os.urandom(3_000_000)
        await sandbox.write_file("/workspace/a/b", content)
        assert await sandbox.read_file("/workspace/a/b", len(content)) == content
        with pytest.raises(SandboxError, match="over the limit"):
            await sandbox.read_file("/workspace/a/b", 10)

    inside(sandboxes, act)
    assert list(sandboxes.directory.iterdir()) == []


def test_it_sees_nothing_of_the_host_but_a_read_only_system(sandboxes, tmp_path, monkeypatch):
    monkeypatch.setenv("MYELIN_MASTER_KEY", "not-for-jobs")
    host_file = tmp_path / "host-file"
    host_file.write_text("private")
    shown = tmp_path / "shown"
    (shown / "data").mkdir(parents=True)
    (shown / "data" / "key").write_text("private")
    (shown / "tool").write_text("public")
    hiding = replace(sandboxes, private=[shown / "data", Path("/usr/share")])

    async def act(sandbox):
        assert await said(sandbox, "id -un") == "runner"
        assert "not-for-jobs" not in await said(sandbox, "env; cat /proc/*/environ || true")
        assert await said(sandbox, "find /opt/x /usr/share -type f") == "/opt/x/tool"
        for path in (host_file, sys.prefix, "/etc/shadow", "/root"):
            await said(sandbox, f"test ! -e '{path}'")
        for path in ("/usr/new", "/new", "/etc/new", "/opt/x/new", "/.myelin/sockets/new"):
            assert (await sandbox.run(["touch", path])).status == 1
        await said(sandbox, f"ln -s '{host_file}' link; mkfifo pipe")
        assert await sandbox.read_file("/workspace/link") is None
        assert await sandbox.read_file("/workspace/pipe") is None
        for name in ("link", "pipe"):
            with pytest.raises(SandboxError):
                await sandbox.write_file(f"/workspace/{name}", b"changed")

    inside(hiding, act, read_only={"/opt/x": shown})
    assert host_file.read_text() == "private"


def test_a_shell_has_a_terminal_and_a_lasting_workspace(sandboxes, tmp_path):
    async def shell(sandbox):
        process = await sandbox.start(["bash", "--norc"], terminal=Terminal(24, 80))
        output = process.output()

        async def expect(typed, wanted):
            await process.write(typed)
            seen = b""
            while wanted not in seen:
                seen += (await asyncio.wait_for(anext(output), 20)).content

        with closing(process):
            await expect(b"stty size; echo kept > note\n", b"24 80")
            await process.resize(Terminal(50, 132))
            await expect(b"stty size\n", b"50 132")
            await expect(b"sh -c 'echo $((6*7)); exec sleep 100'\n", b"42\r")
            await expect(b"\x03", b"$ ")
            await expect(b"echo status $?\n", b"status 130")
            await process.signal(signal.SIGKILL)
            async for _ in output:
                pass
        return process.status

    lasting = tmp_path / "lasting"
    assert inside(sandboxes, shell, workspace=lasting) == 137
    assert inside(sandboxes, lambda again: said(again, "cat note"), workspace=lasting) == "kept"


VISITOR = """
import sys
from http.client import HTTPConnection

listed, unlisted, proxy = sys.argv[1:]

def visit(address, target, tunnel=None):
    connection = HTTPConnection(address)
    if tunnel:
        connection.set_tunnel(tunnel)
    try:
        connection.request("GET", target)
        print(connection.getresponse().read().decode().strip())
    except OSError as error:
        print(error)

for address in (listed, unlisted):
    visit(address, "/a?b")
    visit(proxy, f"http://{address}/a?b")
    visit(proxy, "/a?b", tunnel=address)
"""


def test_the_network_is_reached_only_through_the_guard(sandboxes, tmp_path):
    visits = []
    (tmp_path / "visitor.py").write_text(VISITOR)

    async def greet(reader, writer):
        visits.append((await reader.readuntil(b"\r\n\r\n")).split(b"\r\n")[0])
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello")
        writer.close()

    async def run():
        servers = [await asyncio.start_server(greet, "127.0.0.1", 0) for _ in range(2)]
        listed, unlisted = (f"127.0.0.1:{s.sockets[0].getsockname()[1]}" for s in servers)
        visitor = f"{' '.join(python_command('visitor.py'))} {listed} {unlisted} ${{http_proxy:7}}"
        guarded = replace(sandboxes, guard=Guard(listed))
        with closing(servers[0]), closing(servers[1]):
            async with guarded.open(Limits(), programs=[tmp_path / "visitor.py"]) as sandbox:
                return (await said(sandbox, visitor)).splitlines()

    *allowed, direct, proxied, tunnelled = run_async(run())
    assert allowed == ["hello"] * 3
    assert "refused" in direct
    assert "is a private address" in proxied
    assert "is a private address" in tunnelled
    assert visits == [b"GET /a?b HTTP/1.1"] * 3


@needs_tar_filters
def test_an_imported_root_filesystem_replaces_the_hosts(sandboxes, tmp_path):
    root = tmp_path / "root"
    linked = subprocess.check_output(["ldd", "/bin/sh"], text=True).split()
    for path in ("/bin/sh", *(word for word in linked if word.startswith("/"))):
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    (root / "mark").write_text("imported\n")
    import_image(tmp_path / "images", Path(shutil.make_archive(root, "gztar", root)))

    imported = replace(sandboxes, image=current_image(tmp_path / "images"))
    script = "read word < /mark; echo $word /bin/* /usr/bin/*"
    finished = inside(imported, lambda sandbox: sandbox.run(["/bin/sh", "-c", script]))
    assert finished.output == b"imported /bin/sh /usr/bin/*\n"


@needs_tar_filters
def test_an_archive_that_is_no_root_filesystem_is_refused(tmp_path):
    for name, complaint in (("readme", "has no bin/sh"), ("../../outside", "cannot be unpacked")):
        with tarfile.open(tmp_path / "image.tar", "w") as archive:
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
        with pytest.raises(SetupError, match=complaint):
            import_image(tmp_path / "images", tmp_path / "image.tar")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["image.tar", "images"]
