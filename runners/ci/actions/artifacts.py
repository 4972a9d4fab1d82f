"""`actions/upload-artifact` and `actions/download-artifact`."""

import posixpath
from fnmatch import fnmatchcase
from urllib.parse import quote, urlencode

import msgspec

from domain.ci.runner_operations import ARTIFACT_PATH, LIST_RUN_ARTIFACTS, ArtifactName, NameLease
from runners.ci.actions import transfers
from runners.ci.actions.call import Call
from runners.ci.workplace import StepFailed
from runners.sandbox.layout import WORKSPACE


async def upload(call: Call) -> None:
    place, name = call.place, call.text("name", "artifact")
    call.required("path")
    try:
        msgspec.convert(name, ArtifactName)
    except msgspec.ValidationError:
        call.refuse("name", "An artifact's name has up to 200 characters, and none of \":<>|*?\\/")
    if place.journal.redactor.reveals(name):
        call.refuse("name", "An artifact's name may not hold a secret")
    when_empty = call.choice("if-no-files-found", "warn", "error", "ignore")
    options = {"overwrite": str(call.flag("overwrite")).lower()}
    if days := call.number("retention-days", 0, most=400):
        options["retention_days"] = str(days)
    level = call.number("compression-level", 6, most=9)
    packing = [call.lines("path"), call.flag("include-hidden-files"), level]
    target, most = (
        f"{_path(call, name)}?{urlencode(options)}",
        place.assignment.limits.artifact_bytes,
    )
    if stored := await transfers.send(place, target, most, "pack_artifact", packing):
        place.journal.say(f"Uploaded the artifact {name} ({stored.size:,} bytes)")
        call.outputs["artifact-digest"] = stored.sha256
        return
    nothing = f"No files match {', '.join(call.lines('path'))}, so nothing was uploaded"
    if when_empty == "error":
        raise StepFailed(nothing)
    if when_empty == "warn":
        place.journal.annotate("warning", nothing)


async def download(call: Call) -> None:
    place, name, directory = call.place, call.text("name"), call.text("path", WORKSPACE)
    listed = await place.lease.edge.call(LIST_RUN_ARTIFACTS, NameLease(lease=place.lease.id))
    names = [each.name for each in listed.items]
    if name and name not in names:
        raise StepFailed(f"This run has no artifact {name}")
    wanted = [name] if name else [n for n in names if fnmatchcase(n, call.text("pattern", "*"))]
    # From version 5 on, an artifact that is alone gets no directory of its own.
    pin = call.step.uses.value.partition("@")[2].partition(".")[0] if call.step.uses else ""
    is_flat = name or call.flag("merge-multiple") or (len(wanted) == 1 and pin not in ("v3", "v4"))
    for each in wanted:
        into = directory if is_flat else posixpath.join(directory, each)
        await transfers.receive(place, _path(call, each), "unpack_artifact", into)
        place.journal.say(f"Downloaded the artifact {each} to {into}")
    call.outputs["download-path"] = posixpath.join(WORKSPACE, directory)


def _path(call: Call, name: str) -> str:
    return ARTIFACT_PATH.format(lease=call.place.lease.in_path, name=quote(name, safe=""))
