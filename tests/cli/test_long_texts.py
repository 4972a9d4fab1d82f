"""Long texts come from a file or an editor, also when they are changed."""

from cli.index import load_index
from cli.options import long_text_of
from domain.catalogue import OPERATIONS
from tests.support.agents import Agent
from tests.support.command_lines import verb_parser
from tests.support.pulls import Team

APPEND = "VISUAL='echo , and more >>'"


def test_no_edit_begins_from_an_empty_file():
    for operation in OPERATIONS:
        if operation.cli in load_index().verbs and long_text_of(operation):
            parser = verb_parser(operation.cli)
            is_edit = operation.routes[0].method != "POST"
            assert bool(parser.get_default("read_present")) == is_edit, operation.cli


def test_the_editor_starts_from_the_present_text(org, work, shell):
    pull = Team(org, work).propose("topic", body="First")
    shell.run("myelin issue create Title --body First && myelin chat create room")
    made = {
        "issue edit-comment DX-1": "issue comment DX-1 First",
        "repo pr edit-comment app 1": "repo pr comment app 1 First",
        "chat edit": "chat send room First",
        "doc page edit": "doc page create --title Page --body First",
    }
    edits = [f"{edit} {shell.json(f'myelin {make}')['id']}" for edit, make in made.items()]
    for edit in ("issue edit DX-1", f"repo pr edit app {pull.number}", *edits):
        assert shell.json(f"{APPEND} myelin {edit} --editor")["body"].strip() == "First, and more"


def test_a_change_made_meanwhile_is_not_overwritten(admin, shell):
    shell.run("myelin issue create Title --body First")
    comment = shell.json("myelin issue comment DX-1 First")["id"]
    for edit, flag in (("issue edit DX-1", "--body"), (f"issue edit-comment DX-1 {comment}", "")):
        racing = f"VISUAL='myelin {edit} {flag} Theirs; echo Mine >'"
        refusal = shell.refusal(f"{racing} myelin {edit} --editor")
        assert "while you were editing" in refusal
        assert shell.run(f"cat {refusal.partition('--body-file ')[2].split()[0]}") == "Mine\n"
    issue = admin.get("/issues/DX-1")
    assert (issue["body"], issue["comments"][0]["body"]) == ("Theirs", "Theirs")


def test_texts_by_other_names_take_a_file_too(admin, shell):
    agent = Agent(admin, "issues.view", runtime="hosted")
    shell.write("task.md", "\ufeffRead it.\r\nThen answer.")
    create = (
        f"automation create --event ci.run.failed --run-as {agent.id} --budget-minor-units 9000"
    )
    assert shell.json(f"myelin {create} --task-file task.md")["task"] == "Read it.\nThen answer."
    assert "--task --task-file --editor" in shell.refusal(f"myelin {create}", 2)
    shell.run("VISUAL='echo Revert the tag >' myelin observe --title 'Roll back' --editor")
    assert "Roll back" in shell.run("myelin queue")
