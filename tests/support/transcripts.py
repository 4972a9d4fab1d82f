"""Lines of a Claude Code transcript."""

import json
from itertools import count

_ids = count()


def said(text, **flags):
    return json.dumps({"type": "user", "message": {"role": "user", "content": text}, **flags})


def ran(command, output="ok", failed=False, tool="Bash"):
    use = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": tool}
    use["input"] = {"command" if tool == "Bash" else "file_path": command}
    result = {
        "type": "tool_result",
        "tool_use_id": use["id"],
        "content": output,
        "is_error": failed,
    }
    asking = json.dumps({"type": "assistant", "message": {"role": "assistant", "content": [use]}})
    return f"{asking}\n{said([result])}"
