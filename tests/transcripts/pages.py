"""What each page's examples take for granted and, after `yield`, what they must have done.

A function has its page's name. A page with none starts from an empty organisation.
"""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from store.settings import Settings
from tests.support.ci import Probe, simple
from tests.support.imports import jira_csv
from tests.support.server import eventually
from tests.support.shells import end


def _fingerprint(reader, line):
    return lambda: re.search(r"\b[0-9a-f]{32}\b", reader.shell.run(line))[0]


def _prints(text, act=lambda: None):
    """For a command that never ends. The act is repeated, since it may not be listening yet."""

    def accompany(process):
        with ThreadPoolExecutor(1) as thread:
            heard = thread.submit(any, (text in line for line in process.stdout))
            try:
                eventually(lambda: (act(), heard.done())[1])
            finally:
                end(process)
        assert heard.result(), process.stderr.read()

    return accompany


def readme(reader):
    reader.shell.sign_out()
    reader.has_checkout()
    yield
    assert reader.admin.get("/repos/hello")["default_branch"] == "main"


def agents(reader):
    def serves_until_its_client_leaves(process):
        process.communicate("", timeout=60)
        assert process.returncode == 0

    reader.during["myelin mcp serve"] = serves_until_its_client_leaves
    yield
    assert "git.merge" in reader.admin.every("/agents")[0]["tools"]


def audit(reader):
    (ada,) = reader.has_project("ada")
    reader.has_issues(1)
    reader.has_checkout("app").git("push", ada.remote("app"), "main:topic")
    reader.stand_ins["FINGERPRINT"] = _fingerprint(reader, "myelin audit verify log.jsonl")
    reader.stand_ins["2027-03-31T09:00Z"] = lambda: datetime.now(UTC).isoformat()
    yield
    assert re.search(r"(?s)git\.ref.*issue\.issue\.created.*Issue 1", reader.printed)


def automations(reader):
    reader.has_project()
    reader.has_checkout("core")
    yield
    assert reader.admin.every("/automations")[0]["repo"] == "core"


def backup(reader):
    here = reader.shell.directory
    reader.stand_ins |= {"/mnt/backups/myelin": f"{here}/backups", "/srv/myelin-restored": "again"}
    yield
    assert len(list((here / "backups/snapshots").iterdir())) == 1
    assert (here / "again/keyring").is_dir()


def chat(reader):
    ana, _ = reader.has_project("ana", "bo")
    reader.has_issues(1)
    reader.stand_ins["DX-41"] = "DX-1"
    yield
    assert "Issue 1" in reader.printed
    assert len(ana.every("/inbox")) == 2


def ci(reader):
    reader.has_project()
    work, runner = reader.has_checkout("app"), Probe(reader.admin)
    work.commit(simple() | simple("{workflow_dispatch: {inputs: {place: {}}}}", "deploy"))
    reader.shell.write("key.pem", "not a real key\n")

    def a_run_succeeds():
        job = runner.claim()
        job.put("artifacts/dist", b"zipped")
        job.finish()

    def a_run_fails():
        work.git("commit", "--allow-empty", "--message", "Again")
        work.git("push")
        runner.claim().finish("failed")
        reader.stand_ins["app:12"] = "app:2"

    reader.stand_ins["app:12"] = "app:1"
    reader.before = {
        "myelin ci list": a_run_succeeds,
        "myelin ci logs": a_run_fails,
        "myelin ci download": lambda: reader.stand_ins.update({"app:12": "app:1"}),
    }
    yield
    assert [run["status"] for run in runner.runs()] == ["succeeded", "cancelled", "queued"]
    assert (reader.shell.directory / "dist.zip").read_bytes() == b"zipped"


def cli_and_api(reader):
    yield
    assert [issue["labels"] for issue in reader.admin.every("/issues")] == [["bug"], [], []]


def connections(reader):
    reader.has_project()
    for name in ("secret.txt", "password.txt"):
        reader.shell.write(name, "a-secret-for-billing\n")
    reader.stand_ins |= {
        "https://api.example.com": reader.receiver.url,
        "https://example.com": reader.receiver.url,
        "mail.example.com:587": reader.receiver.address,
        "ID": reader.first("/projects/DX/webhooks"),
        "NUMBER": "1",
    }

    def a_pull_request_is_opened():
        work = reader.has_checkout("app")
        work.commit({"new.txt": "New"})
        work.git("push", "origin", "main:topic")
        reader.admin.post("/repos/app/pulls", head="topic", title="New")
        eventually(lambda: reader.receiver.at("/hooks"))

    reader.before["myelin webhook deliveries"] = a_pull_request_is_opened
    yield
    (call,) = reader.receiver.at("/v1/invoices")
    assert call.headers["authorization"] == "Bearer a-secret-for-billing"
    eventually(lambda: len(reader.receiver.at("/hooks")) >= 2)


def git(reader):
    reader.has_project()
    work = reader.has_checkout()
    reader.shell.run(
        'myelin auth login --with-token <<< "$MYELIN_TOKEN"; myelin auth configure-git'
    )
    yield
    assert list(work.remote_refs(reader.admin.remote("platform/api"))) == ["refs/heads/main"]
    assert "release/*\tmaintainers" in reader.printed


def import_and_mirrors(reader):
    reader.has_project()
    work, example = reader.has_checkout("far/api"), "https://git.example.com/team/api.git"
    far = reader.admin.call("PATCH", "/repos/far%2Fapi", visibility="public")
    copy = reader.admin.post("/projects/DX/repos", name="copy")
    reader.shell.write("token.txt", reader.admin.token)
    reader.stand_ins[example] = far["clone_url"]
    reader.before["myelin repo mirror"] = lambda: reader.stand_ins.update(
        {example: copy["clone_url"]}
    )
    yield
    for repo in ("api", "platform/api", "copy"):
        assert work.remote_refs(reader.admin.remote(repo)) == work.remote_refs("origin")


def issue_import(reader):
    reader.shell.write(
        "Jira.csv", jira_csv(3).replace("DX-", "ENG-").replace("user1,", "Ana Lima,")
    )
    reader.shell.write("people.txt", "user2=admin\n")
    yield
    exported = json.loads((reader.shell.directory / "issues.json").read_text())
    assert "Signing in fails in build 3" in str(exported)


def issues(reader):
    reader.has_project()
    reader.admin.post("/projects", name="Operations", prefix="OPS")
    reader.has_issues(1, "OPS")
    reader.shell.environment["MYELIN_PROJECT"] = "DX"
    for name in ("report.md", "trace.log"):
        reader.shell.write(name, "It fails.\n")
    reader.before["myelin issue bulk-edit"] = lambda: reader.has_issues(1)
    reader.stand_ins |= {
        "OPS-7": "OPS-1",
        "RELATION_ID": reader.first("/issues/DX-1/relations"),
        "ATTACHMENT_ID": reader.first("/issues/DX-1/attachments"),
        "COMMENT_ID": lambda: reader.admin.get("/issues/DX-1")["comments"][0]["id"],
    }
    yield
    assert sorted(reader.admin.get("/issues/DX-1")["labels"]) == ["shipped", "sign-in"]
    assert (reader.shell.directory / "copy.log").read_text() == "It fails.\n"


def live_updates(reader):
    reader.has_project()
    for start in ("myelin watch", "curl"):
        reader.during[start] = _prints("issue/issue/DX-", lambda: reader.has_issues(1))
    yield


def pages(reader):
    reader.has_project()
    reader.has_issues(1)
    reader.shell.write("rollback.md", "Revert the tag.\n")

    def runbook():
        listed = reader.shell.json("myelin doc page list")["items"]
        return next(page["id"] for page in listed if page["title"] == "Deployment runbook")

    reader.stand_ins |= {"ID": runbook, "DX-41": "DX-1", "--base-revision 4": "--base-revision 2"}
    reader.before["myelin doc page edit"] = lambda: reader.shell.run("printf '\nNew.' >> page.md")
    yield
    body = reader.shell.json(f"myelin doc page get {runbook()}")["body"]
    assert re.search(r"(?s)Delivery is tracked by.*New\.", body)


def privacy(reader):
    reader.has_project()
    reader.shell.run("myelin chat create room && myelin chat send room 'A private word'")
    status = reader.first("/privacy/requests", "status")
    reader.before["myelin privacy request status"] = lambda: eventually(
        lambda: status() == "completed"
    )
    reader.stand_ins["ID"] = reader.first("/privacy/requests")
    reader.stand_ins["FINGERPRINT"] = _fingerprint(reader, "myelin privacy verify certificate.json")
    yield
    assert "A private word" in (reader.shell.directory / "my-data.jsonl").read_text()
    assert "A private word" not in reader.shell.run("myelin chat history room")


def profiles(reader):
    reader.has_project()
    reader.shell.sign_out()
    # Approving in a browser is part of the tour.
    reader.stand_ins["auth login"] = login = f"auth login --with-token <<< {reader.admin.token}"
    second = f"myelin --profile customer-a --edge {reader.server.url} {login}"
    reader.before["myelin context list"] = lambda: reader.shell.run(second)
    yield
    assert re.search(r"(?s)profile: +customer-a.*project_prefix: DX", reader.printed)


def pull_requests(reader):
    (ana,) = reader.has_project("ana")
    reader.has_issues(7)
    work = reader.has_checkout("app")
    work.git("switch", "--create", "topic")
    commit = work.commit({"upload.py": "upload()\n" * 40})
    reader.stand_ins |= {"COMMIT": commit, "https://ci.example.com": reader.receiver.url}
    reader.before = {
        "myelin repo pr checkout": lambda: reader.shell.sign_in(ana),
        "myelin repo rule": lambda: reader.shell.sign_in(reader.admin),
    }
    yield
    assert reader.admin.get("/repos/app/pulls/1")["merged_by"] == "ana"
    assert reader.admin.get("/issues/DX-7")["state"] == "closed"


def references(reader):
    reader.has_project()
    reader.has_issues(1)
    work = reader.has_checkout("platform/api")
    work.commit({"new.txt": "New"})
    work.git("push", "origin", "main:topic")
    reader.admin.post("/repos/platform%2Fapi/pulls", head="topic", title="Mend it", body="See DX-1")
    reader.stand_ins["platform/api:7"] = "platform/api:1"
    yield
    assert reader.printed.count("Mend it") == 2


def search(reader):
    reader.has_project()
    reader.has_checkout("app", {"app.py": "def upload_handler(raw):\n    parse_input(raw)\n"})
    reader.admin.post("/projects/DX/issues", title="Retry the upload")
    reader.shell.run("myelin chat create room && myelin chat send room 'It says disk full'")
    yield
    kinds = [line.partition("\t")[0] for line in reader.printed.splitlines()]
    assert kinds == ["issue", "chat", "code", "code"]


def sign_in(reader):
    reader.stand_ins["https://id.example"] = reader.receiver.url
    yield
    exported = {name for name in reader.shell.environment if re.match("MYELIN_(OIDC|PUBLIC)", name)}
    assert exported
    assert exported <= {f"MYELIN_{name.upper()}" for name in Settings.__struct_fields__}


def skills(reader):
    yield
    assert "\t1\tapply db migration hotfix" in reader.printed


def sla(reader):
    reader.has_project()
    yield
    shown = reader.shell.run("myelin sla show")
    assert ("Christmas" in reader.printed, "urgent" in shown, "high" in shown) == (
        True,
        True,
        False,
    )


def threads(reader):
    reader.has_project()
    work = reader.has_checkout("app")
    agent = reader.admin.post("/agents", name="Helper", tool=["git.read_file"])
    thread = reader.admin.post("/agent-threads", name="A race", agent=agent["id"])["id"]
    # As the agent would have left it.
    commit = "git -c user.name=Agent -c user.email=agent@example.test commit -q"
    command = (
        f"git init -q app && cd app && {commit} --allow-empty -m Start && "
        "git update-ref refs/remotes/origin/main HEAD && "
        f"echo Mended > fix.txt && git add . && {commit} -m Mend"
    )
    reader.admin.post(f"/agent-threads/{thread}/workspace/commands", command=command)
    reader.stand_ins["THREAD"] = thread
    yield
    assert work.git("show", "HEAD:fix.txt") == "Mended"


def wedges(reader):
    reader.shell.write("input.json", '{"order": "A-1002", "cents": 100, "complaint": "Late."}')
    reader.stand_ins |= {
        "127.0.0.1:4000": f"127.0.0.1:{reader.server.port}",
        "127.0.0.1:4010": reader.receiver.address,
        "ID": reader.first("/projects/SHOP/schedules"),
    }
    reader.during["curl -N"] = _prints("approval")
    yield
    assert json.loads(reader.receiver.at("/refunds")[0].body)["cents"] == 2500
    assert reader.printed.splitlines()[-1].startswith("A-1001\t")
