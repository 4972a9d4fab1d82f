from domain.workflows.model import WorkflowError
from domain.workflows.native import unknown_inputs
from runners.ci.actions import artifacts, cache, checkout, toolchains
from runners.ci.actions.call import Call

_ACTIONS = {
    "actions/checkout": checkout.check_out,
    "actions/cache": cache.restore_and_save,
    "actions/cache/restore": cache.restore_only,
    "actions/cache/save": cache.save_only,
    "actions/upload-artifact": artifacts.upload,
    "actions/download-artifact": artifacts.download,
    "actions/setup-python": toolchains.set_up_python,
    "actions/setup-node": toolchains.set_up_node,
    "astral-sh/setup-uv": toolchains.set_up_uv,
}


async def run_native(call: Call) -> None:
    if call.step.action not in _ACTIONS:
        raise WorkflowError(call.step.place, f"The action {call.step.action} is not supported")
    for name, problem in unknown_inputs(call.step).items():
        if call.text(name):
            call.refuse(name, problem.message)
    await _ACTIONS[call.step.action](call)
