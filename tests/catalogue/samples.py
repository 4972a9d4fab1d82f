"""For each operation, the fields that `Furnished` cannot fill by itself."""

import base64
from datetime import UTC, datetime, timedelta
from functools import cache

from tests.catalogue import preparing
from tests.catalogue.preparing import done
from tests.support.people import new_ssh_public_key

FILE = base64.b64encode(b"Some bytes").decode()
EXPORT = base64.b64encode(b"Issue key,Summary\nOLD-1,From another tracker\n").decode()


def fixed(**fields):
    return lambda _: fields


def new(field, operation, attribute="id", **fields):
    """Names what that operation makes, anew each time."""
    return lambda org: {field: org.do(operation, **fields)[attribute]}


def shared(sample, **more):
    """For queries, which use nothing up."""
    once = cache(sample)
    return lambda org: once(org) | more


def after(operation, *kept):
    """Undoes or repeats that operation, with those of its fields."""

    def sample(org):
        fields = done(org, operation)
        return {name: fields[name] for name in kept}

    return sample


def _in_a_day():
    return (datetime.now(UTC) + timedelta(days=1)).isoformat()


_PEOPLE = {
    "accounts.invite": lambda org: {"name": org.unique("invited")},
    "accounts.set_email": lambda org: {"email": f"{org.unique('box')}@example.test"},
    "users.add": lambda org: {"name": org.unique("person")},
    "users.set_role": lambda org: {"user": org.do("users.add")["name"], "role": "member"},
    "users.deactivate": new("user", "users.add", "name"),
    "users.reactivate": after("users.deactivate", "user"),
    "projects.create": lambda org: {"prefix": org.unique("P")},
    "projects.add_member": new("user", "users.add", "name"),
    "projects.remove_member": after("projects.add_member", "user"),
    "tokens.revoke": new("id", "tokens.create"),
    "ssh_keys.add": lambda _: {"public_key": new_ssh_public_key()},
    "ssh_keys.remove": new("id", "ssh_keys.add"),
    "inbox.read": preparing.inbox_item,
    "inbox.unread": after("inbox.read", "item"),
    "inbox.snooze": lambda org: preparing.inbox_item(org) | {"until": _in_a_day()},
    "mail.choose": fixed(choice="off"),
    "privacy.erase_agent_data": fixed(confirm=True),
    "privacy.erase": fixed(scope="chat-messages", confirm=True),
    "privacy.request": shared(preparing.certified_request),
    "privacy.certificate": shared(preparing.certified_request),
    "audit.export": fixed(until=10),
    "audit.show_replay": lambda org: org.once("audit.replay") and {},
    "audit.look_back": lambda org: {"ref": org.ref, "at": datetime.now(UTC).isoformat()},
    "search.query": lambda org: {"query": org.once("issues.create")["title"]},
}

_TERMS = {
    f"issues.{verb}_{kind}": new("term", f"issues.add_{kind}")
    for verb in ("edit", "remove")
    for kind in ("status", "type", "label", "milestone")
}

_ISSUES = {
    **_TERMS,
    "issues.add_status": fixed(category="waiting"),
    "issues.plan_import": fixed(job="first", content=EXPORT),
    "issues.import": lambda org: {
        "job": "first",
        "records": [{"source_id": org.unique("OLD-"), "title": org.text("issues")}],
    },
    "issues.attach": lambda org: {"key": org.do("issues.create")["key"], "content": FILE},
    "issues.read_attachment": shared(lambda org: _attachment(org)),
    "issues.remove_attachment": lambda org: _attachment(org),
    "issues.edit_comment": new("comment", "issues.comment"),
    "issues.delete_comment": new("comment", "issues.comment"),
    "issues.edit": lambda org: {"body": org.text("issues")},
    "issues.bulk_edit": lambda org: {"keys": [org.do("issues.create")["key"]], "priority": "high"},
    "issues.close": new("key", "issues.create", "key"),
    "issues.reopen": after("issues.close", "key"),
    "issues.assign": new("key", "issues.create", "key"),
    "issues.unassign": after("issues.assign", "key"),
    "issues.add_relation": lambda org: {
        "relation": "relates",
        "target": org.do("issues.create")["key"],
    },
    "issues.remove_relation": new("id", "issues.add_relation"),
    "sla.edit": fixed(timezone="Europe/Oslo"),
    "sla.set_targets": fixed(priority="urgent", resolution="4h"),
    "sla.unset_targets": after("sla.set_targets", "priority"),
    "sla.add_holidays": fixed(date="2030-12-25"),
    "sla.remove_holidays": after("sla.add_holidays", "date"),
}


def _attachment(org):
    fields = org.sample("issues.attach")
    return {"key": fields["key"], "attachment": org.do("issues.attach", **fields)["id"]}


def _upload(org):
    message = org.do("chat.upload")
    return {"message": message["id"], "attachment": message["attachments"][0]["id"]}


_CHAT_AND_PAGES = {
    "chat.upload": fixed(files=[{"name": "note.txt", "content": FILE}]),
    "chat.read_attachment": shared(_upload),
    "chat.delete_message": new("message", "chat.post"),
    "chat.react": fixed(emoji="👍"),
    "chat.unreact": after("chat.react", "emoji"),
    "chat.edit_conversation": lambda org: {"topic": org.text("chat")},
    "knowledge.create_page": lambda org: {"body": org.text("knowledge")},
    "knowledge.edit_page": lambda org: {"title": org.text("knowledge")},
    "knowledge.link_work": new("target", "issues.create", "ref"),
    "knowledge.restore_page": lambda org: org.do("knowledge.edit_page") and {"revision": 1},
    "knowledge.move_page": lambda org: {
        "page": org.do("knowledge.create_page")["id"],
        "parent": org.page,
    },
    "knowledge.set_visibility": lambda org: {
        "page": org.do("knowledge.create_page")["id"],
        "visibility": "private",
    },
    "knowledge.delete_page": new("page", "knowledge.create_page"),
}

_CODE = {
    "git.save_file": lambda org: {"path": f"notes/{org.unique('note')}.txt"},
    "git.delete_file": lambda org: {
        "path": done(org, "git.save_file")["path"],
        "base": org.do("git.list_commits")["items"][0]["id"],
    },
    "git.delete_branch": after("git.create_branch", "name"),
    "git.blame": fixed(path="README.md"),
    "git.read_diff": lambda org: {"head": org.commit},
    "git.read_file_diff": lambda org: {"head": org.commit},
    "git.view_commit": fixed(ref="main"),
    "git.set_status": fixed(state="success"),
    "git.import_repository": lambda org: {"name": org.text("git")},
    "git.view_import": shared(new("repo", "git.import_repository", "repo")),
    "git.add_mirror": preparing.new_repo,
    "git.remove_mirror": preparing.mirror,
    "git.sync_mirrors": lambda org: {"repo": preparing.mirror(org)["repo"]},
    "git.edit_repository": lambda org: {"description": org.text("git")},
    "git.rename_repository": preparing.new_repo,
    "git.archive_repository": preparing.new_repo,
    "git.unarchive_repository": after("git.archive_repository", "repo"),
    "git.delete_repository": preparing.doomed_repo,
    "git.set_rule": lambda org: {"pattern": org.unique("release")},
    "git.remove_rule": after("git.set_rule", "pattern"),
}

_PULLS = {
    "git.open_pr": lambda org: {"head": preparing.branch(org)},
    "git.merge": preparing.pull,
    "git.cancel_merge": lambda org: {"number": preparing.waiting_merge(org)["number"]},
    "git.update_pr_branch": preparing.pull_behind,
    "git.read_pr_file": shared(lambda org: preparing.pull(org, head=org.head)),
    "git.mark_pr_file": lambda org: SAMPLES["git.read_pr_file"](org),
    "git.edit_pr": lambda org: {"body": org.text("git")},
    "git.ready_pr": lambda org: preparing.pull(org, draft=True),
    "git.close_pr": preparing.pull,
    "git.reopen_pr": after("git.close_pr", "number"),
    "git.edit_pr_comment": preparing.pull_comment,
    "git.delete_pr_comment": preparing.pull_comment,
    "git.resolve_pr_thread": preparing.pull_comment,
    "git.unresolve_pr_thread": after("git.resolve_pr_thread", "number", "comment"),
    "git.review_pr": lambda org: {"body": org.text("git")},
    "git.dismiss_pr_review": preparing.review,
    "git.apply_pr_suggestions": preparing.suggestion,
}

_a_finished_run = shared(preparing.finished_run)
_a_lease = shared(preparing.leased)

_CI = {
    "ci.view_run": _a_finished_run,
    "ci.read_run": _a_finished_run,
    "ci.read_log": shared(_a_finished_run, job="test"),
    "ci.read_summary": shared(_a_finished_run, job="test"),
    "ci.dispatch": fixed(workflow="ci.yml"),
    "ci.cancel": lambda org: {"run": f"app:{org.do('ci.dispatch')['number']}"},
    "ci.rerun": preparing.finished_run,
    "ci.approve": preparing.held_run,
    "ci.remove_secret": after("ci.set_secret", "name"),
    "ci.remove_runner": after("ci.add_runner", "name"),
    "runner.wait": fixed(seconds=0),
    "runner.renew": preparing.leased,
    "runner.watch": shared(_a_lease, seconds=0),
    "runner.append_log": lambda org: preparing.leased(org) | {"offset": 0, "content": FILE},
    "runner.report_steps": lambda org: preparing.leased(org) | {"steps": []},
    "runner.finish": lambda org: preparing.leased(org) | {"result": "succeeded"},
    "runner.list_artifacts": _a_lease,
    "runner.find_cache": shared(_a_lease, version="ab", key=["linux"]),
}

_AGENTS = {
    "agents.create": fixed(tool=["issues.view"]),
    "agents.edit": lambda org: {"name": org.text("agents")},
    "agents.suspend": new("agent", "agents.create"),
    "agents.resume": after("agents.suspend", "agent"),
    "agents.retire": new("agent", "agents.create"),
    "runs.start": new("agent", "agents.create"),
    "runs.renew": new("run", "runs.start"),
    "runs.finish": new("run", "runs.start"),
    "runs.stop": new("run", "runs.start"),
    "tools.show": fixed(tool="issues.view"),
    "tools.call": lambda org: {"tool": "issues.view", "arguments": {"key": org.key}},
    "gates.approve": preparing.gate,
    "gates.reject": preparing.gate,
    "gates.show": shared(preparing.gate),
    "automations.create": lambda org: {
        "event": "ci.run.failed",
        "run_as": org.do("agents.create", runtime="hosted")["id"],
        "budget_minor_units": 1,
    },
    "automations.result": shared(preparing.result),
    "automations.erase_result": preparing.result,
    "automations.pause": new("automation", "automations.create"),
    "automations.resume": after("automations.pause", "automation"),
    "automations.disable": new("automation", "automations.create"),
    "automations.approve": preparing.pending_firing,
    "automations.reject": preparing.pending_firing,
    "threads.end": new("thread", "threads.start"),
    "workspace.run": fixed(command="true"),
    "workspace.read_file": shared(after("workspace.write_file", "path")),
    "workspace.checkout": lambda org: {"path": org.unique("checkout")},
    "workspace.shell": shared(lambda _: {"public_key": new_ssh_public_key()}),
}

_SKILLS = {
    "skills.promote": preparing.candidate,
    "skills.archive": new("skill", "skills.promote"),
    "skills.restore": after("skills.archive", "skill"),
    "skills.feedback": fixed(kind="confirmation"),
    "skills.stage": lambda org: {
        "source": org.unique("session"),
        "findings": [{"rule": "sequence", "title": "Steps", "excerpt": org.text("skills")}],
    },
    "skills.dismiss": lambda org: (
        org.do("skills.stage") and {"review": org.do("skills.reviews")["items"][0]["id"]}
    ),
    "skills.share": lambda org: {
        "skill": org.do("skills.promote", **preparing.candidate(org, "shared"))["id"]
    },
    "skills.unshare": after("skills.share", "skill"),
}

_a_task = shared(preparing.artifact)

_OUTSIDE = {
    "connections.add": lambda org: {"secret": org.text("secret")},
    "connections.rotate": fixed(name="shop"),
    "connections.remove": after("connections.add", "name"),
    "connections.call": fixed(connection="shop", method="POST", path="/pay"),
    "connections.action": lambda org: org.once("connections.call") and {"number": 1},
    "webhooks.add": fixed(event=["ci.run.failed"]),
    "webhooks.remove": new("webhook", "webhooks.add"),
    "webhooks.redeliver": shared(preparing.delivery),
    "wedges.preview": fixed(repo="ops", path="desk"),
    "wedges.install": fixed(repo="ops", path="desk"),
    "wedges.uninstall": preparing.spare_wedge,
    "wedges.forget": preparing.correction,
    "project_keys.revoke": new("id", "project_keys.create"),
    "schedules.add": fixed(type="do", cron="0 0 29 2 *"),
    "schedules.remove": new("id", "schedules.add"),
    "tasks.create": fixed(type="do"),
    "tasks.show": lambda org: {"number": _a_task(org)["number"]},
    "tasks.history": lambda org: {"number": _a_task(org)["number"]},
    "tasks.artifact": _a_task,
    "tasks.cancel": lambda org: {"number": preparing.waiting_task(org).number},
    "tasks.erase": after("tasks.cancel", "number"),
    "cases.move": lambda org: {"number": org.do("cases.open")["number"], "stage": "paid"},
    "cases.show": shared(new("number", "cases.open", "number")),
    "records.upsert": lambda org: {"key": org.unique("A"), "data": {"note": org.text("records")}},
    "records.get": shared(after("records.upsert", "key")),
    "records.delete": after("records.upsert", "key"),
}

SAMPLES = _PEOPLE | _ISSUES | _CHAT_AND_PAGES | _CODE | _PULLS | _CI | _AGENTS | _SKILLS | _OUTSIDE
