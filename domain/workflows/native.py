"""The actions that runners carry out themselves, and the inputs that each understands."""

from domain.workflows.model import Problem, Step

_SAVING = ("path", "key", "upload-chunk-size", "enablecrossosarchive")
_RESTORING = (*_SAVING, "restore-keys", "fail-on-cache-miss", "lookup-only")
_SETTING_UP = ("architecture", "check-latest", "token", "cache", "cache-dependency-path")

INPUTS = {
    "actions/checkout": (
        *("repository", "ref", "token", "path", "clean", "fetch-depth", "fetch-tags", "filter"),
        *("persist-credentials", "sparse-checkout", "sparse-checkout-cone-mode", "lfs"),
        *("submodules", "show-progress", "set-safe-directory"),
    ),
    "actions/cache": (*_RESTORING, "save-always"),
    "actions/cache/restore": _RESTORING,
    "actions/cache/save": _SAVING,
    "actions/upload-artifact": (
        *("name", "path", "if-no-files-found", "retention-days", "compression-level"),
        *("overwrite", "include-hidden-files"),
    ),
    "actions/download-artifact": ("name", "path", "pattern", "merge-multiple"),
    "actions/setup-python": (
        *_SETTING_UP,
        *("python-version", "python-version-file", "allow-prereleases"),
    ),
    "actions/setup-node": (
        *_SETTING_UP,
        *("node-version", "node-version-file", "package-manager-cache"),
        *("registry-url", "scope", "always-auth"),
    ),
    "astral-sh/setup-uv": (
        *("version", "python-version", "activate-environment", "github-token", "enable-cache"),
        *("cache-dependency-glob", "cache-suffix", "prune-cache", "ignore-nothing-to-cache"),
        "ignore-empty-workdir",
    ),
}


def unknown_inputs(step: Step) -> dict[str, Problem]:
    """One that was silently ignored might make a run falsely green."""
    known = INPUTS.get(step.action or "")
    return {
        name: Problem(text.place, f"The input {name[:200]} of {step.action} is not supported")
        for name, text in step.inputs.items()
        if known and name not in known
    }
