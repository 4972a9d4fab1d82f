"""Prerequisites of samples that take more than one step."""

from tests.support.ci import simple
from tests.support.server import eventually
from tests.support.wedges import Task


def done(org, name, /, **fields):
    """The fields of a request that has been made, for the operation that undoes it."""
    fields = org.sample(name, **fields)
    org.send(name, fields)
    return fields


def branch(org):
    name = org.unique("topic")
    org.do("git.save_file", path=f"{name}.txt", branch="main", new_branch=name)
    return name


def pull(org, **fields):
    return {"number": org.do("git.open_pr", **fields)["number"]}


def pull_behind(org):
    opened = pull(org)
    org.do("git.save_file", branch="main")
    return opened


def waiting_merge(org):
    base = branch(org)
    org.do("git.set_rule", pattern=base, approvals=1, pull_request=True)
    return done(org, "git.merge", **pull(org, base=base), when_ready=True)


def pull_comment(org, body="A remark"):
    head = branch(org)
    opened = pull(org, head=head)
    made = org.do("git.comment_on_pr", **opened, path=f"{head}.txt", line=1, body=body)
    return {**opened, "comment": made["id"]}


def suggestion(org):
    made = pull_comment(org, "```suggestion\nBetter\n```")
    return {**made, "comment": [made["comment"]]}


def review(org):
    opened = pull(org)
    org.colleague.post(
        f"/repos/app/pulls/{opened['number']}/reviews", verdict="request-changes", body="No"
    )
    return {**opened, "reviewer": org.user}


def new_repo(org):
    return {"repo": org.do("git.create_repository")["name"]}


def doomed_repo(org):
    made = new_repo(org)
    return {**made, "confirm": made["repo"]}


def mirror(org):
    made = new_repo(org)
    return {**made, "mirror": org.do("git.add_mirror", **made)["id"]}


def lease(org):
    """Of a new run. Whatever was queued before it is finished first."""
    run = org.do("ci.dispatch")
    while (claimed := org.probe.claim(lease_seconds=300)).contexts["github"]["run_number"] != str(
        run["number"]
    ):
        claimed.finish()
    claimed.run = f"app:{run['number']}"
    return claimed


def leased(org):
    return {"lease": lease(org).given["lease"]}


def finished_run(org):
    claimed = lease(org)
    claimed.step(1, "make", "succeeded", org.text("ci") + "\n")
    claimed.finish(summary=org.text("ci"))
    return {"run": claimed.run}


def held_run(org):
    """An agent's work, which CI does not run until a person says so."""
    name = org.unique("agent")
    agent = org.do("agents.create", tool=["git.write_file"])
    as_run = org.owner.holding(org.do("runs.start", agent=agent["id"])["token"])
    ((path, text),) = simple(name=name).items()
    change = {"repo": org.repo, "path": path, "text": text, "branch": "main", "new_branch": name}
    as_run.post("/tools/git.write_file/call", arguments=change)
    (run,) = org.probe.await_runs(1, branch=name)
    return {"run": f"app:{run['number']}"}


def firing(org, **fields):
    """Of an automation of its own, for a new room's first message."""
    automation = org.do("automations.create", event="chat.message.created", max_firings=1, **fields)
    org.do("chat.post")
    path = f"/automations/{automation['id']}/firings"

    def settled():
        firings = org.owner.get(path)["items"]
        return firings and firings[0]["status"] != "running" and firings[0]

    return automation["id"], eventually(settled)


def pending_firing(org):
    automation, pending = firing(org, require_human_approval=True)
    return {"automation": automation, "firing": pending["id"]}


def result(org):
    automation, finished = firing(org)
    return {"automation": automation, "run": finished["run"]}


def gate(org):
    return {"gate": org.do("connections.call")["gate"]}


def waiting_task(org):
    task = Task(org.owner, org.do("tasks.create")["number"])
    task.reaches("waiting")
    return task


def _event_of(task, kind):
    return next(event["data"] for event in task.history() if event["type"] == kind)


def artifact(org):
    task = waiting_task(org)
    return {"number": task.number, "artifact": _event_of(task, "artifact")["id"]}


def correction(org):
    asked = _event_of(waiting_task(org), "approval")["gate"]
    org.do("gates.approve", gate=asked, edit={"body": '{"n": 2}'})
    return {"id": org.do("wedges.corrections")["items"][0]["id"]}


def spare_wedge(org):
    name = org.unique("spare")
    text = f"name: {name}\nbudget: {{minor_units: 1}}\n"
    text += "tasks: {do: {instructions: Do it, input: {type: object}, output: {type: object}}}\n"
    org.do("git.save_file", repo="ops", path=f"{name}/wedge.yaml", text=text)
    org.do("wedges.install", path=name)
    return {"wedge": name}


def delivery(org):
    webhook = org.do("webhooks.add", event=["knowledge.page.created"])["id"]
    org.do("knowledge.create_page")

    def delivered():
        items = org.do("webhooks.deliveries", webhook=webhook)["items"]
        return items and items[0]["status"] == "delivered" and items[0]

    return {"webhook": webhook, "number": eventually(delivered)["number"]}


def inbox_item(org):
    org.colleague.post("/projects/DX/issues", title=org.text("issues"), assignees=["admin"])
    return {"item": org.do("inbox.list", view="assigned")["items"][0]["id"]}


def certified_request(org):
    leaver = org.do("users.deactivate")["name"]
    made = org.do("privacy.erase", user=leaver)
    eventually(lambda: org.owner.get(f"/privacy/requests/{made['id']}")["status"] == "completed")
    return {"id": made["id"]}


def candidate(org, area="skills"):
    observed = org.do("skills.observe", title=org.text(area), summary=org.text(area))
    return {"candidate": observed["candidate"]["id"]}
