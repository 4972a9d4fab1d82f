"""Which screen shows what a ref names."""

import re
from urllib.parse import unquote

from tui.details.agents import AutomationDetail, GateDetail
from tui.details.chat import RoomDetail, ThreadDetail
from tui.details.detail import Detail
from tui.details.issue import IssueDetail
from tui.details.pull import PullDetail
from tui.details.run import RunDetail
from tui.edge import Edge

# A part, such as a comment, opens its whole.
_SCREENS: dict[str, type[Detail]] = {
    r"issue/\w+/([^/]+).*": IssueDetail,
    r"git/(?:pr|comment|review)/([^:]+:\d+).*": PullDetail,
    r"ci/run/(.+)": RunDetail,
    r"chat/channel/(.+)": RoomDetail,
    r"chat/message/(.+)": ThreadDetail,
    r"agent/gate/(.+)": GateDetail,
    r"\w+/automation/(.+)": AutomationDetail,
}


def screen_for(edge: Edge, ref: str) -> Detail | None:
    for pattern, screen in _SCREENS.items():
        if found := re.fullmatch(f"myelin://[^/]+/{pattern}", ref):
            return screen(edge, unquote(found[1]))
    return None
