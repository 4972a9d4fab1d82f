"""Workflows that check themselves, from a push to their result, under gVisor."""

# ruff: noqa: E501

import base64

import pytest

from tests.support.jobs import Run
from tests.support.server import eventually

GREETER = """
inputs:
  who: {required: true}
  greeting: {default: Hello}
outputs:
  said: {value: "${{ steps.say.outputs.line }}"}
runs:
  using: composite
  steps:
    - id: say
      shell: bash
      run: |
        test -f "$GITHUB_ACTION_PATH/action.yml"
        echo "line=${{ inputs.greeting }}, ${{ inputs.who }}$MARK" >> "$GITHUB_OUTPUT"
"""


def statuses(job):
    return [step["status"] for step in job["steps"][1:]]


def test_steps_run_as_on_github(repository):
    run = repository.push(
        """
        test:
          runs-on: ubuntu-latest
          env: {LEVEL: job, DERIVED: "${{ env.SHARED }}!"}
          defaults: {run: {working-directory: src}}
          outputs: {said: "${{ steps.greet.outputs.said }}", lines: "${{ steps.first.outputs.lines }}"}
          steps:
            - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683
            - id: first
              env: {LEVEL: step, GITHUB_SHA: forged}
              run: |
                test "$PWD $LEVEL $DERIVED $CI $RUNNER_OS" = "$GITHUB_WORKSPACE/src step all! true Linux"
                test "$(git rev-parse HEAD) $(git branch --show-current)" = "$GITHUB_SHA main"
                grep -q "$GITHUB_SHA" "$GITHUB_EVENT_PATH"
                git ls-remote --exit-code origin main
                false | true
                printf 'lines<<END\\none\\ntwo\\nEND\\n' >> "$GITHUB_OUTPUT"
                echo LEVEL=later >> "$GITHUB_ENV"
                mkdir ~/bin; ln -s /bin/true ~/bin/ours; echo ~/bin >> "$GITHUB_PATH"
                echo '# Done' >> "$GITHUB_STEP_SUMMARY"
                echo '::warning file=a.py,line=3,title=Odd%2C no?::Look%0Ahere'
                sleep 60 & echo $! > ~/pid
            - id: piped
              shell: bash
              run: false | true
              continue-on-error: true
            - if: steps.piped.outcome == 'failure' && steps.piped.conclusion == 'success' && hashFiles('**/a.py') != ''
              shell: sh
              run: ours; kill -0 $(cat ~/pid); test $LEVEL = later
            - if: failure()
              run: exit 1
            - id: greet
              uses: ./.actions/greet
              with: {who: you}
              env: {MARK: "!"}
        """,
        top="env: {SHARED: all, LEVEL: workflow}",
        files={"src/a.py": "", ".actions/greet/action.yml": GREETER},
    )
    job = run.succeeded()["test"]
    assert job["sandbox"] == "gvisor"
    assert statuses(job) == [
        "succeeded",
        "succeeded",
        "failed",
        "succeeded",
        "skipped",
        "succeeded",
    ]
    assert job["outputs"] == {"said": "Hello, you!", "lines": "one\ntwo"}
    warning = {"level": "warning", "message": "Look\nhere", "title": "Odd, no?"}
    assert job["annotations"][0] == warning | {"file": "a.py", "line": 3}
    assert repository.person.get(f"{run.path}/jobs/test/summary")["markdown"].strip() == "# Done"


def test_nothing_is_falsely_green(repository):
    run = repository.push(
        """
        fails:
          runs-on: ubuntu-latest
          steps:
            - run: sleep 50
              timeout-minutes: 0.005
            - run: "true"
            - if: failure() && job.status == 'failure'
              run: exit 3
        input:
          runs-on: ubuntu-latest
          steps:
            - uses: actions/checkout@v4
              continue-on-error: true
              with:
                ssh-key: ${{ github.sha }}
        action:
          runs-on: ubuntu-latest
          steps:
            - run: "mkdir js; echo 'runs: {using: node20, main: x.js}' > js/action.yml"
            - uses: ./js
          continue-on-error: true
        after:
          needs: action
          runs-on: ubuntu-latest
          steps: [run: "true"]
        overdue:
          runs-on: ubuntu-latest
          timeout-minutes: 0.02
          steps:
            - run: sleep 50
        """
    )
    jobs = run.ended()
    assert jobs.pop("after")["status"] == "skipped"
    assert {job["status"] for job in jobs.values()} == {"failed"}
    assert statuses(jobs["fails"]) == ["failed", "skipped", "failed"]
    assert [each["message"] for each in jobs["fails"]["annotations"]] == [
        "Stopped at the step's time limit of 0.3 seconds",
        "Process completed with exit code 3.",
    ]
    assert jobs["input"]["reason"] == (
        ".myelin/workflows/ci.yml:19: The input ssh-key of actions/checkout is not supported"
    )
    assert jobs["action"]["reason"].startswith("js/action.yml:1: Only an action with")
    assert jobs["overdue"]["reason"] == "Stopped at the time limit of 1.2 seconds"


def test_secrets_reach_only_their_steps_and_never_leave(repository):
    secret = "first-hush\nsecond-hush"
    repository.set_secret("KEY", secret)
    run = repository.push(
        """
        test:
          runs-on: ubuntu-latest
          outputs: {key: "${{ steps.leak.outputs.key }}", plain: shown}
          steps:
            - id: leak
              name: Using ${{ secrets.KEY }}
              env: {KEY: "${{ secrets.KEY }}"}
              run: |
                printf %s "${KEY:0:7}"; sleep 0.1; printf '%s\\n' "${KEY:7}" >&2
                printf 'x%s' "$KEY" | base64
                echo "key=${KEY:0:10}" >> "$GITHUB_OUTPUT"
                echo "$KEY ${{ github.token }}" | tee "$GITHUB_STEP_SUMMARY"
                echo "::error title=${KEY:0:10}::${KEY:11}"
                made=$(echo hsuh-edam | rev); echo "::add-mask::$made"; echo "now $made"
                : '${{ secrets.KEY }}'
            - run: |
                word=$(echo hsuh | rev)
                test -z "$(env | grep "$word"; grep -r "first-$word" "$RUNNER_TEMP" --include '*.sh')"
        """
    )
    job = run.succeeded()["test"]
    told = f"{job} {run.log('test')} {repository.person.get(f'{run.path}/jobs/test/summary')}"
    assert "hush" not in told
    assert "***\n*** ***\n" in run.log("test")
    assert base64.b64encode(f"x{secret}".encode()).decode()[4:16] not in told
    assert "now ***" in told
    assert job["outputs"] == {"plain": "shown"}


def test_artifacts_and_caches_pass_between_jobs(repository, tmp_path):
    (tmp_path / "host-file").write_text("private")
    run = repository.push(
        """
        build:
          runs-on: ubuntu-latest
          steps:
            - id: cache
              uses: actions/cache@v4
              with: {path: ~/store, key: deps-1}
            - run: |
                test -z "${{ steps.cache.outputs.cache-hit }}"
                mkdir -p ~/store out/sub; echo built > out/sub/a; touch out/.env out/b.tmp
                cp /bin/true ~/store/tool; ln -s tool ~/store/link; ln -s "$HOST_FILE" out/escape
            - uses: actions/upload-artifact@v4
              with: {name: the build, path: "out\\n!out/*.tmp"}
        use:
          needs: build
          runs-on: ubuntu-latest
          steps:
            - id: cache
              uses: actions/cache/restore@v4
              with: {path: ~/store, key: deps-2, restore-keys: deps-}
            - uses: actions/download-artifact@v4
              with: {path: got}
            - run: |
                test "${{ steps.cache.outputs.cache-hit }} ${{ steps.cache.outputs.cache-matched-key }}" = "false deps-1"
                test -L ~/store/link; ~/store/link
                test "$(find got ! -type d)" = "got/the build/sub/a"
                grep -x built got/*/sub/a
        """,
        top=f"env: {{HOST_FILE: '{tmp_path}/host-file'}}",
    )
    run.succeeded()
    assert [each["name"] for each in run.view()["artifacts"]] == ["the build"]


@pytest.mark.slow
def test_interpreters_are_the_ones_asked_for_and_read_only(repository):
    repository.push(
        """
        python:
          runs-on: ubuntu-latest
          steps:
            - uses: actions/setup-python@v5
              with: {python-version: "3.12"}
            - shell: python
              run: |
                import os, pip, ssl, sys, sysconfig
                from pip._internal.commands import create_command
                assert not create_command("install").parse_args([])[0].compile
                assert sys.version_info[:2] == (3, 12)
                assert os.access(sysconfig.get_path("purelib"), os.W_OK)
                assert not os.access(sys.base_prefix, os.W_OK)
                assert os.path.exists(ssl.get_default_verify_paths().cafile)
        node:
          runs-on: ubuntu-latest
          steps:
            - run: echo v22 > .nvmrc
            - uses: actions/setup-node@v4
              with: {node-version-file: .nvmrc}
            - uses: astral-sh/setup-uv@v6
              with: {python-version: "3.12"}
            - run: node --version | grep ^v22 && uv python find | grep toolchains/python-3.12
        """
    ).succeeded(seconds=280)


def test_a_public_submodule_needs_no_token(repository):
    person, work = repository.person, repository.work
    person.post("/projects/DX/repos", name="lib")
    person.call("PATCH", "/repos/lib", visibility="public")
    library = work.commit({"lib.txt": "shared"})
    work.git("push", person.remote("lib"), "main")
    (work.path / "lib").mkdir()
    work.git("update-index", "--add", "--cacheinfo", f"160000,{library},lib")
    repository.push(
        """
        test:
          runs-on: ubuntu-latest
          steps:
            - uses: actions/checkout@v4
              with: {submodules: true}
            - run: grep shared lib/lib.txt
        """,
        files={".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../lib.git\n'},
    ).succeeded()


def test_a_pull_requests_run_does_not_check_out_what_was_pushed_after_it(repository):
    person, work = repository.person, repository.work
    workflow = """
        on: {pull_request: {types: opened}}
        jobs:
          test:
            runs-on: ubuntu-latest
            steps:
              - if: github.run_attempt == 2
                uses: actions/checkout@v4
                with: {ref: "${{ github.head_ref }}"}
              - run: test $GITHUB_RUN_ATTEMPT = 1 || test "$(cat a) $(git branch)" = "seen * topic"
    """
    work.commit({".github/workflows/ci.yml": workflow})
    work.git("push", person.remote("app"), "main")
    work.commit({"a": "seen"})
    work.git("push", person.remote("app"), "main:topic")
    person.post("/repos/app/pulls", head="topic", title="Topic")
    run = Run(person, eventually(repository.runs)[0]["id"])
    work.commit({"a": "later"})
    work.git("push", person.remote("app"), "main:topic")
    run.succeeded()
    person.post(f"{run.path}/rerun")
    run.succeeded()
