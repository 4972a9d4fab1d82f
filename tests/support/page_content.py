"""The demo, and then all that it leaves out, so that every page has something to show."""

from base64 import b64encode
from importlib.resources import files
from urllib.parse import urlencode, urlsplit

from cli.demo.tour import fill
from client.api import Client
from domain.wedges.operations import INSTALL_WEDGE, InstallWedge
from tests.support.automations import Automation
from tests.support.chat import reply, say
from tests.support.ci import Probe
from tests.support.models import Says, calls
from tests.support.people import new_ssh_public_key
from tests.support.server import eventually

PROJECT, REPO = "/projects/DEMO", "/repos/demo-shop"
UNBROKEN = "ShoppingBasketDiscountRoundingStrategyFactoryConfigurationProvider"
WIDE_TEXT = f"""## What happens

`{UNBROKEN}` fails, @admin. See DEMO-1.

| Order | Expected | Charged | Difference | Customer | Country | Discount |
|---|---|---|---|---|---|---|
| A-1001 | 896 | 895 | 1 | A returning one | Switzerland | Spring |

```python
total = {UNBROKEN}().discounted(995, 10)  # A line too long for a phone
```

- [x] Reproduce it
- [ ] Mend it
"""
WORKFLOW = """name: Release
on:
  workflow_dispatch:
    inputs:
      channel: {type: choice, options: [stable, beta], default: beta}
jobs:
  build:
    runs-on: probe
    steps: [{run: make}]
  publish:
    needs: build
    runs-on: probe
    steps: [{run: make publish}]
"""


def furnish(org, provider, workers, outside):
    """The names that pages' addresses hold. `outside` is the test's own HTTP server."""
    admin = org.admin
    tour = fill(Client(org.server.url, admin.token), "DEMO")
    names = {stop.name.lower(): stop.address.rpartition("/")[2] for stop in tour}
    sam = org.add("sam")
    admin.call("PUT", f"{PROJECT}/members/sam", role="writer")
    names |= _hosted_work(admin, provider, workers, names["automation"])
    names |= _talk(admin, sam, names)
    names |= _code(admin, sam)
    names |= _settings(admin, sam, outside)
    return names


def _hosted_work(admin, provider, workers, scripted):
    """The demo's task waits at its gate. A second one, on a model, succeeds."""
    look_up = calls("records_get", collection="orders", key="A-1001")
    answer = Says('{"decision": "declined", "summary": "Too late."}')
    provider.script(look_up, answer).task = "I changed my mind"
    workers.start()
    _take_script_out(admin)
    given = {"order": "A-1001", "cents": 4900, "complaint": "I changed my mind"}
    admin.post(f"{PROJECT}/tasks", wedge="refunds", type="refund", input=given)
    yearly = {"cron": "0 9 1 1 *", "input": given}
    admin.post(f"{PROJECT}/schedules", wedge="refunds", type="refund", **yearly)
    admin.post(f"{PROJECT}/keys", name="Shop front")

    firings = f"/automations/{scripted}/firings"
    (first,) = eventually(lambda: admin.every(firings))
    admin.post(f"{firings}/{first['id']}/approve")
    asking = Automation(admin, "issues.view", require_human_approval=True)
    admin.post(f"{PROJECT}/issues", title=f"{UNBROKEN} is off by one", body=WIDE_TEXT)
    eventually(lambda: admin.every(firings)[0]["status"] == "finished")
    eventually(lambda: admin.get(f"{PROJECT}/tasks/2")["status"] == "succeeded")
    return {
        "run": admin.every(firings)[0]["run"],
        "firing_gate": asking.firing("pending")["gate"].removeprefix("gate:"),
        "call_gate": eventually(lambda: admin.get(f"{PROJECT}/tasks/1")["gate"]).rpartition(":")[2],
        "agent": admin.every("/agents")[0]["id"],
    }


def _take_script_out(admin):
    repo, path = "/repos/demo-wedges", "refunds/wedge.yaml"
    manifest = (files("cli") / "wedge-example/wedge.yaml").read_text()
    text = manifest.replace("script: stand-in.json", "")
    base = admin.every(f"{repo}/commits")[0]["id"]
    admin.call("PUT", f"{repo}/contents", path=path, text=text, base=base)
    Client(admin.server.url, admin.token).call(
        INSTALL_WEDGE, InstallWedge("demo-wedges", "refunds")
    )


def _talk(admin, colleague, names):
    colleague.post("/issues/DEMO-7/comments", body="The same for me, @admin.")
    admin.post("/issues/DEMO-7/attachments", name="receipt.txt", content=b64encode(b"895").decode())
    message = say(colleague, WIDE_TEXT, names["chat"])
    reply(admin, message, "I will look today.")
    admin.call("PUT", f"/chat/messages/{message['id']}/reactions/👍")
    admin.call("PATCH", f"/pages/{names['page']}", body=WIDE_TEXT, base_revision=1)
    admin.post(f"{PROJECT}/pages", title="Rolling back", body="Revert.", parent=names["page"])
    admin.post("/skill-observations", title="Rotate the keys", summary="Make, deploy, revoke.")
    finding = {"rule": "sequence", "title": "Build and publish", "excerpt": f"$ make {UNBROKEN}"}
    admin.post("/skill-reviews", source="a session", findings=[finding])
    admin.post(f"/skills/{names['skill']}/feedback", kind="correction", note="Sign the tag.")
    ref = admin.get("/issues/DEMO-1")["ref"]
    return {"message": message["id"], "ref": ref}


def _code(admin, colleague):
    pull = f"{REPO}/pulls/1"
    suggestion = 'Say which way?\n\n```suggestion\n    """Half a cent rounds up, always."""\n```'
    colleague.post(f"{pull}/comments", body=suggestion, path="prices.py", line=5)
    colleague.post(f"{pull}/reviews", verdict="approve", body="It reads well.")
    admin.post(f"{REPO}/tags", name="v1.0")
    base = admin.every(f"{REPO}/commits")[0]["id"]
    release = {"path": ".myelin/workflows/release.yml", "text": WORKFLOW, "base": base}
    commit = admin.call("PUT", f"{REPO}/contents", **release)["commit"]
    admin.call("PUT", f"{REPO}/rules/main", approvals=1, merge_queue=True)
    admin.call("PUT", f"{REPO}/secrets/DEPLOY_KEY", value="a-made-up-secret")
    admin.call("PUT", f"{PROJECT}/secrets/REGISTRY_TOKEN", value="a-made-up-secret")

    probe, run = Probe(admin), admin.post(f"{REPO}/runs", workflow="release.yml")
    lease = probe.claim()
    lease.step(0, "Set up", "succeeded", "Ready.\n")
    colours = "".join(f"\x1b[3{colour}mcolour {colour}\x1b[0m " for colour in range(8))
    lease.step(1, "make", "failed", f"{colours}\n{UNBROKEN * 2}\n")
    lease.put("artifacts/report", b"zipped")
    problem = {"level": "error", "message": "Expected 896", "file": "test_prices.py", "line": 8}
    lease.finish("failed", summary="## Results\nOne failed", annotations=[problem])
    return {"commit": commit, "base": base, "ci_run": run["number"]}


def _settings(admin, colleague, outside):
    admin.post("/ssh-keys", public_key=new_ssh_public_key(), title="Laptop")
    admin.post("/tokens", name="Deploy script")
    hook = admin.post(f"{PROJECT}/webhooks", url=f"{outside}/hooks", event=["issue.issue"])
    colleague.post("/issues/DEMO-3/close")
    admin.post(f"{REPO}/mirrors", url=f"{outside}/mirror.git")
    admin.post(f"{PROJECT}/imports", url=f"{outside}/legacy.git")
    admin.post("/users", name="robin")
    admin.post("/users/robin/deactivate")
    erasure = admin.post("/privacy/requests", scope="account", user="robin", confirm=True)
    eventually(lambda: admin.get(f"/privacy/requests/{erasure['id']}")["status"] == "completed")
    back = {"redirect_uris": [f"{outside}/back"], "client_name": "An editor"}
    client = admin.http.post("/mcp/register", json=back).json()["client_id"]
    consent = {"client_id": client, "response_type": "code", "code_challenge": "c" * 43}
    return {
        "webhook": hook["id"],
        "erasure": erasure["id"],
        "invitation": urlsplit(admin.post("/invitations", name="kim")["link"]).path.split("/")[2],
        "consent": urlencode(consent | {"code_challenge_method": "S256"}),
    }
