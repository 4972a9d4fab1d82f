"""`setup-python`, `setup-node` and `setup-uv`, with programs from conda-forge.

An interpreter is shared by all jobs and read-only. What a job installs goes to its own home.
"""

import posixpath
from datetime import UTC, datetime

from runners.ci.actions.cache import Cache
from runners.ci.actions.call import Call
from runners.ci.actions.versions import conda_version, node_alias, version_in_file
from runners.ci.contexts import ARCHITECTURE
from runners.ci.workplace import TEMP, TOOLCHAINS, StepFailed
from runners.sandbox.layout import HOME, WORKSPACE

# For each package manager: where it keeps downloads, and the files that say what it will want.
_PYTHON_CACHES = {
    "pip": ("~/.cache/pip", ["**/requirements.txt", "**/pyproject.toml"]),
    "pipenv": ("~/.cache/pipenv", ["**/Pipfile.lock"]),
    "poetry": ("~/.cache/pypoetry", ["**/poetry.lock"]),
}
_NODE_CACHES = {
    "npm": ("~/.npm", ["package-lock.json", "npm-shrinkwrap.json"]),
    "yarn": ("~/.cache/yarn", ["yarn.lock"]),
    "pnpm": ("~/.local/share/pnpm/store", ["pnpm-lock.yaml"]),
}
_UV_FILES = ["**/*requirements*.txt", "**/pyproject.toml", "**/uv.lock"]
# A virtual environment that borrows the interpreter's pip, which is quicker than installing one.
_ENVIRONMENT = r"""
"$1/bin/python" -m venv --without-pip --system-site-packages "$2"
printf '#!/bin/sh\nexec "%s/bin/python" -m pip "$@"\n' "$2" > "$2/bin/pip"
chmod +x "$2/bin/pip"
ln -f "$2/bin/pip" "$2/bin/pip3"
"""


async def set_up_python(call: Call) -> None:
    place = call.place
    versions = call.lines("python-version") or [await _from_file(call, "python") or "3"]
    # The last becomes `python`.
    for written in versions:
        name = await _install(call, "python", "python-version", written)
        own = f"{HOME}/.toolchains/{name}"
        await place.execute(["/bin/sh", "-ec", _ENVIRONMENT, "sh", f"{TOOLCHAINS}/{name}", own], {})
        place.add_to_path(f"{own}/bin")
    place.env |= {"pythonLocation": own, "Python_ROOT_DIR": own, "Python3_ROOT_DIR": own}
    call.outputs |= {"python-version": name.partition("-")[2], "python-path": f"{own}/bin/python"}
    await _cache_downloads(call, name, _PYTHON_CACHES)


async def set_up_node(call: Call) -> None:
    place = call.place
    written = call.text("node-version") or await _from_file(call, "nodejs") or "lts/*"
    written = node_alias(written, datetime.now(UTC).date())
    name = await _install(call, "nodejs", "node-version", written)
    own = f"{HOME}/.toolchains/{name}"
    place.add_to_path(f"{TOOLCHAINS}/{name}/bin")
    place.add_to_path(f"{own}/bin")
    place.env["NPM_CONFIG_PREFIX"] = own
    await place.sandbox.write_file(f"{own}/lib/.keep", b"")
    if registry := call.text("registry-url"):
        registry, scope = f"{registry.rstrip('/')}/", call.text("scope").lstrip("@")
        settings = f"{registry.partition(':')[2]}:_authToken=${{NODE_AUTH_TOKEN}}\n"
        settings += f"{f'@{scope}:' if scope else ''}registry={registry}\n"
        place.env["NPM_CONFIG_USERCONFIG"] = f"{TEMP}/.npmrc"
        await place.sandbox.write_file(f"{TEMP}/.npmrc", settings.encode())
    call.outputs["node-version"] = f"v{name.partition('-')[2]}"
    await _cache_downloads(call, "nodejs", _NODE_CACHES)


async def set_up_uv(call: Call) -> None:
    place = call.place
    name = await _install(call, "uv", "version", call.text("version", "latest"))
    programs = f"{TOOLCHAINS}/{name}/bin"
    place.add_to_path(programs)
    # The cache and the workspace are separate mounts, so no hard link can join them.
    place.env.setdefault("UV_LINK_MODE", "copy")
    if written := call.text("python-version"):
        python = await _install(call, "python", "python-version", written)
        place.env["UV_PYTHON"] = python.partition("-")[2]
        place.add_to_path(f"{TOOLCHAINS}/{python}/bin")
    if call.flag("activate-environment"):
        own = f"{WORKSPACE}/.venv"
        await place.execute(["uv", "venv", "--clear", own], call.environment | place.env)
        place.add_to_path(f"{own}/bin")
        place.env["VIRTUAL_ENV"] = call.outputs["venv"] = own
    call.outputs |= {"uv-version": name.partition("-")[2], "uv-path": f"{programs}/uv"}
    # `auto` caches only on GitHub's own runners.
    if call.choice("enable-cache", "auto", "true", "false") == "true":
        files = call.lines("cache-dependency-glob") or _UV_FILES
        digest = await place.file_tool("hash_files", files)
        prefix = f"setup-uv-{place.env.get('UV_PYTHON', '')}-{call.text('cache-suffix')}-"
        await _cache(call, "uv", place.env.get("UV_CACHE_DIR", "~/.cache/uv"), prefix, digest)


async def _from_file(call: Call, tool: str) -> str:
    given = call.text("python-version-file" if tool == "python" else "node-version-file")
    name = given or (".python-version" if tool == "python" else "")
    content = await call.place.sandbox.read_file(posixpath.join(WORKSPACE, name)) or b""
    version = version_in_file(name, content.decode("utf-8-sig", errors="replace"), tool)
    if given and not version:
        raise StepFailed(f"{given} is missing, or names no version")
    return version


async def _install(call: Call, package: str, source: str, written: str) -> str:
    if call.text("architecture", ARCHITECTURE).upper() != ARCHITECTURE:
        call.refuse("architecture", f"This runner's architecture is {ARCHITECTURE.lower()}")
    version = conda_version(written) if len(written) < 100 else None
    if version is None:
        call.refuse(source, f"The version {written} is not supported")
    name = await call.place.machine.install_toolchain(package, version)
    call.place.journal.say(f"Using {name} from conda-forge")
    return name


async def _cache_downloads(call: Call, tool: str, known: dict[str, tuple[str, list[str]]]) -> None:
    if not (manager := call.choice("cache", "", *known)):
        return
    directory, usual = known[manager]
    files = call.lines("cache-dependency-path") or usual
    if not (digest := await call.place.file_tool("hash_files", files)):
        raise StepFailed(f"No file matches {', '.join(files)}, so the cache has no key")
    await _cache(call, manager, directory, f"setup-{tool}-{manager}-", digest)


async def _cache(call: Call, manager: str, directory: str, prefix: str, digest: str) -> None:
    cache = Cache(call.place, [directory], prefix + digest)
    is_hit = await cache.restore([prefix]) == cache.key
    call.outputs["cache-hit"] = str(is_hit).lower()
    if not is_hit:
        call.place.post_steps.append((f"Save {manager}'s cache", cache.save))
