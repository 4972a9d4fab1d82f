"""Workflow files, expressions, filters and matrices, with no server."""

import textwrap

import pytest

from domain.ci.checking import check_workflow
from domain.workflows.expressions import Scope
from domain.workflows.filters import passes
from domain.workflows.matrix import expand
from domain.workflows.model import Data, Filter, Place, Text, WorkflowError
from domain.workflows.parser import parse_workflow
from domain.workflows.steps import parse_action
from domain.workflows.templates import evaluate, holds, render, secrets_named

HERE = Place("ci.yml", 7)
FRUIT = {"apple": {"kinds": [{"n": 1}, {"n": 2}]}, "pear": {"kinds": [{"n": 3}, {}]}}
SCOPE = Scope({"github": {"Ref": "refs/heads/main", "a-b": 2}, "matrix": FRUIT})
JOB = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n"
STEPS = f"{JOB}    steps:\n"


def parse(text):
    return parse_workflow("ci.yml", textwrap.dedent(text).encode())


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("GITHUB.ref == 'REFS/heads/main'", True),
        ("github['a-b'] == '2' && github.a-b >= 0x2", True),
        ("null == 0 && '' == 0 && true == 1 && 'true' != true", True),
        ("'abc' < 1 || 'abc' >= 1 || NaN == NaN", False),
        ("fromJSON('[]') == fromJSON('[]')", False),
        ("'a' < 'B'", True),
        ("github.missing.deeper || 'it''s'", "it's"),
        ("0 && fromJSON('broken')", 0),
        ("!fromJSON('[]') || !'false'", False),
        ("1 < 2 == true", True),
        ("matrix.*.kinds.*.n", [1, 2, 3]),
        ("contains(matrix.apple.kinds[*].n, '2')", True),
        ("matrix.apple.kinds[1].n", 2),
        ("matrix.apple.kinds[-1]", None),
        ("contains('Hello', 'ELL') && startsWith(12, 1) && endsWith('aB', 'b')", True),
        ("format('{{{0}}} }} {1} {0}', 1.50, null)", "{1.5} }  1.5"),
        ("join(fromJSON('[1, true, \"}}\"]'), '+')", "1+true+}}"),
        ("toJSON(matrix.apple.kinds[0])", '{\n  "n": 1\n}'),
        ("case(false, 'a', 1 == 1, 'b', 'c')", "b"),
        ("-2.99e-2", -0.0299),
    ],
)
def test_expressions_mean_what_they_do_on_github(expression, value):
    assert evaluate(Text(f"${{{{ {expression} }}}}", HERE), SCOPE) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("${{ 1 + 1 }}", "not an expression"),
        ('${{ "a" }}', "not an expression"),
        ("${{ main }}", "no context main"),
        ("${{ secrets.A }}", "not available here"),
        ("${{ hashFiles('a') }}", "only in a step"),
        ("${{ contains(1) }}", "cannot take 1"),
        ("${{ 'a }}", "never closed"),
        ("${{ " + "!" * 5000 + "1 }}", "nested 50 deep"),
        ("${{ " + "format('{0}{0}{0}{0}', " * 20 + "1" + ")" * 20 + " }}", "over 2 MiB"),
    ],
)
def test_a_bad_expression_names_its_line(text, cause):
    with pytest.raises(WorkflowError, match=f"ci.yml:7: .*{cause}"):
        render(Text(text, HERE), SCOPE)


def test_a_condition_needs_success_unless_it_asks_for_a_status():
    failed = Scope({}, success=False, failure=True)
    conditions = ["true", "${{ failure() }}\n", "always() && 0", "!cancelled()", "'always()'"]
    assert [holds(Text(c, HERE), failed) for c in conditions] == [False, True, False, True, False]


def test_a_text_is_given_the_secrets_that_it_names():
    def named(text):
        return secrets_named([Text(text, HERE)], {"A", "B"})

    assert named("${{ secrets.a }} secrets.B ${{ secrets['C'] || 'secrets.B' }}") == {"A"}
    assert named("${{ secrets[matrix.name] }}") == named("${{ toJSON(secrets) }}") == {"A", "B"}


@pytest.mark.parametrize(
    ("patterns", "taken", "left"),
    [
        (["feature/*"], "feature/a", "feature/a/b"),
        (["**/README.md"], "README.md", "xREADME.md"),
        (["docs/**/*.md"], "docs/a.md", "docs/a.txt"),
        (["v[12].[0-9]+.*"], "v1.10.1", "v3.1.1"),
        (["*.jsx?"], "page.js", "page.jsxx"),
        (["**.md", "!docs/**", "docs/keep.md"], "docs/keep.md", "docs/other.md"),
    ],
)
def test_filter_patterns(patterns, taken, left):
    for ignores in (False, True):
        wanted = Filter(tuple(patterns), ignores)
        assert (passes(wanted, taken), passes(wanted, left)) == (not ignores, ignores)


def test_a_matrix_excludes_and_then_includes():
    matrix = {
        "os": ["a", "b"],
        "python": [3, 4],
        "exclude": [{"os": "b", "python": 4}],
        "include": [{"tag": 1}, {"os": "b", "tag": 2}, {"os": "c"}, {"os": "c", "python": 5}],
    }
    assert expand(Data(matrix, HERE), SCOPE) == [
        {"os": "a", "python": 3, "tag": 1},
        {"os": "a", "python": 4, "tag": 1},
        {"os": "b", "python": 3, "tag": 2},
        {"os": "c"},
        {"os": "c", "python": 5},
    ]
    with pytest.raises(WorkflowError, match="256 jobs"):
        expand(Data({name: list(range(10)) for name in "abcdefghij"}, HERE), SCOPE)


def test_yaml_is_read_as_github_reads_it():
    text = f"{STEPS}    - run: a\n      env: &e {{A: yes, B: 3.10, C: '3.10', D: 010, E: ~}}\n"
    text += "    - {run: b, env: *e}\n"
    for content in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig")):
        workflow = parse_workflow("ci.yml", content)
        env = workflow.jobs[0].steps[1].env
        assert list(workflow.triggers) == ["push"]
        assert [each.value for each in env.values()] == ["yes", "3.1", "3.10", "10", ""]
        assert env["A"].place == Place("ci.yml", 7)


DOUBLING = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "1: A workflow needs `on`"),
        (
            "on: push\njobs:\n\ta: 1",
            "3: This is not YAML: found character that cannot start any "
            "token; indent with spaces, not tabs",
        ),
        ("on: pull-request", "1: There is no event pull-request; did you mean pull_request?"),
        ("on:\n  schedule:\n    - cron: '61 * * * *'", "3: cron is not valid"),
        ("on:\n  push:\n    tags: a\n    tags-ignore: b", "4: Use tags or tags-ignore"),
        (f"{JOB}    step: []", "5: step is not a key that belongs here; did you mean steps?"),
        (f"{JOB}    runs-on: a", "5: runs-on is given twice"),
        (f"{STEPS}    - name: a", "6: A step needs either run or uses"),
        (f"{STEPS}    - run: a\n      if: !cancelled()", "7: A value that starts with !"),
        (f"{STEPS}    - run: a\n    needs: test", "3: These jobs need each other"),
        (f"{STEPS}    - run: a\n    needs: [b]", "7: There is no job b"),
        (f"{STEPS}    - uses: docker://alpine", "6: The action docker://alpine is not supported"),
        (f"{STEPS}    - run: a\n    services: {{}}", "7: Service containers are not supported"),
        (f"{STEPS}    - run: a\n    container: a", "7: A job in a container is not supported"),
        (f"{STEPS}    - uses: ./tools", "6: There is no tools/action.yml"),
        ("on: push\njobs:\n  a:\n    uses: ./b.yml", "4: A reusable workflow is not supported"),
        (STEPS.replace("ubuntu", "macos") + "    - run: a", "4: macos-latest is not supported"),
        (STEPS + "    - {uses: actions/checkout@v4, with: {ssh-key: a}}", "6: The input ssh-key"),
        ("a: " + "[" * 200, "1: The file may be nested 40 deep"),
        (DOUBLING, "15: The file is too large once its aliases are written out"),
    ],
)
def test_a_mistake_or_an_unsupported_feature_is_told_with_its_line(text, problem):
    checked = check_workflow(parse(text), lambda _: None)
    assert checked.verdict == "fails"
    assert checked.problems[0].startswith(f"ci.yml:{problem}")


def test_only_composite_actions_are_read():
    text = b"inputs: {Who: {default: me}}\nruns:\n  using: composite\n  steps:\n  - run: a\n"
    with pytest.raises(WorkflowError, match=r"a\.yml:5: In a composite action, run needs a shell"):
        parse_action("a.yml", text)
    assert parse_action("a.yml", text + b"    shell: sh\n").inputs["who"].default.value == "me"
    with pytest.raises(WorkflowError, match=r"a\.yml:3: Only an action with `using: composite`"):
        parse_action("a.yml", text.replace(b"composite", b"node20"))
