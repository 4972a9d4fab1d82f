"""`actions/checkout`. Git runs inside the sandbox, so no configuration of a job's acts outside."""

import base64
import posixpath
import re
import shlex
from urllib.parse import quote, urljoin

from runners.ci.actions.call import Call
from runners.ci.workplace import TOOLCHAINS, StepFailed
from runners.sandbox.layout import WORKSPACE

_COMMIT = re.compile("[0-9a-fA-F]{40}")
_EVERYTHING = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"]


async def check_out(call: Call) -> None:
    place = call.place
    directory = posixpath.normpath(posixpath.join(WORKSPACE, call.text("path")))
    if not f"{directory}/".startswith(f"{WORKSPACE}/"):
        call.refuse("path", "The path must be inside the workspace")
    for program in ("git", "git-lfs") if call.flag("lfs") else ("git",):
        if not await place.has_program(program):
            installed = await place.machine.install_toolchain(program, "*")
            place.add_to_path(f"{TOOLCHAINS}/{installed}/bin")

    url = _url(call)
    token = call.text("token", place.assignment.token)
    # The job's token opens no other repository, not even a public one, which needs no token.
    is_own = token == place.assignment.token
    reach = place.assignment.clone_url if is_own else urljoin(url, "/")
    header_key = f"http.{reach}.extraheader"
    place.journal.redactor.add(token)
    header = f"Authorization: Basic {base64.b64encode(f'git:{token}'.encode()).decode()}"
    environment = call.environment | {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_LFS_SKIP_SMUDGE": "0" if call.flag("lfs") else "1",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": header_key,
        "GIT_CONFIG_VALUE_0": header,
    }
    ref, commit = await _wanted(call, url, environment)
    script = [
        f"mkdir -p {shlex.quote(directory)}; cd {shlex.quote(directory)}",
        *_prepare(call, url, header_key),
        *_fetch_and_switch(call, ref, commit),
    ]
    if call.flag("persist-credentials", default=True):
        script.append('git config "$GIT_CONFIG_KEY_0" "$GIT_CONFIG_VALUE_0"')
    place.journal.say(f"Checking out {ref or commit} of {url}")
    await place.execute(["/bin/sh", "-ec", "\n".join(script)], environment)
    if not commit:
        head = await place.sandbox.run(["git", "rev-parse", "HEAD"], place.with_path({}), directory)
        commit = head.output.decode(errors="replace").strip()
    call.outputs |= {"ref": ref, "commit": commit}


def _url(call: Call) -> str:
    own, url = call.place.github["repository"], call.place.assignment.clone_url
    wanted = call.text("repository", own)
    return url if wanted == own else f"{url.removesuffix(f'{own}.git')}{quote(wanted)}.git"


async def _wanted(call: Call, url: str, environment: dict[str, str]) -> tuple[str, str]:
    """A full ref, a commit, or both."""
    github, given = call.place.github, call.text("ref")
    if url == call.place.assignment.clone_url:
        if not given:
            return github["ref"], github["sha"]
        # What was pushed to a pull request since may be unapproved, and has a run of its own.
        if head := github["head_ref"]:
            if given in (head, f"refs/heads/{head}"):
                return f"refs/heads/{head}", github["sha"]
            if given == github["ref"]:
                return given, github["sha"]
    if _COMMIT.fullmatch(given):
        return "", given
    if given.startswith("refs/"):
        return given, ""
    candidates = [f"refs/heads/{given}", f"refs/tags/{given}"] if given else ["HEAD"]
    listing = ["git", "ls-remote", "--symref", url, *candidates]
    listed = await call.place.sandbox.run(listing, call.place.with_path(environment))
    refs = [word for word in listed.output.decode(errors="replace").split() if "/" in word]
    found = [ref for ref in refs if ref in candidates or not given]
    if not found:
        cause = listed.errors.decode(errors="replace").strip()
        raise StepFailed(cause or f"There is no branch or tag {given}")
    return found[0], ""


def _git(*arguments: str) -> str:
    return shlex.join(["git", *arguments])


def _prepare(call: Call, url: str, header_key: str) -> list[str]:
    afresh = "; ".join(
        [
            "rm -rf ./* ./.[!.]* ./..?*",
            _git("-c", "init.defaultBranch=main", "init", "--quiet", "--template="),
            _git("remote", "add", "origin", url),
        ]
    )
    is_same = f'[ -d .git ] && [ "$(git config remote.origin.url)" = {shlex.quote(url)} ]'
    again = f"{_git('config', '--unset-all', header_key)} || true"
    if call.flag("clean", default=True):
        again += f"; {_git('clean', '-ffdxq')}"
    return [f"if {is_same}; then {again}; else {afresh}; fi"]


def _fetch_and_switch(call: Call, ref: str, commit: str) -> list[str]:
    depth = call.number("fetch-depth", 1, most=2**31 - 1)
    branch = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None
    if branch:
        local = f"refs/remotes/origin/{branch}"
    else:
        local = ref if ref.startswith("refs/tags/") else ref.replace("refs/", "refs/remotes/", 1)
    options = ["--quiet", "--no-auto-gc", "--no-recurse-submodules"]
    options += ["--tags" if call.flag("fetch-tags") and ref != local else "--no-tags"]
    options += [f"--filter={call.text('filter')}"] if call.text("filter") else []
    # An annotated tag is wanted as it is, and not only its commit.
    source = ref if local == ref else commit or ref
    wanted = f"+{source}:{local}" if local else commit
    script = []
    if depth:
        options.append(f"--depth={depth}")
    else:
        deepen = "$([ -f .git/shallow ] && echo --unshallow)"
        script.append(f"{_git('fetch', *options, 'origin', *_EVERYTHING)} {deepen}")
    # The branch may have moved on since the event, so its commit is fetched by id.
    script.append(_git("fetch", *options, "origin", wanted))
    if sparse := call.lines("sparse-checkout"):
        mode = "--cone" if call.flag("sparse-checkout-cone-mode", default=True) else "--no-cone"
        script.append(_git("sparse-checkout", "set", mode, "--", *sparse))
    if call.flag("lfs"):
        script.append(_git("lfs", "install", "--local"))
    target = ["-B", branch, local] if branch else ["--detach", commit or local]
    script.append(_git("checkout", "--quiet", "--force", *target))
    submodules = call.choice("submodules", "false", "true", "recursive")
    if submodules != "false":
        recursive = ["--recursive"] if submodules == "recursive" else []
        script.append(_git("submodule", "update", "--init", "--force", *recursive))
    return [*script, _git("--no-pager", "log", "-1", "--format=At %H %s")]
