"""Refs in what people wrote, by the names that people would say."""

import re

# What follows the organisation, and its short form. Other objects have only an id to go by.
_SHORT_FORMS = {
    r"issue/issue/(\w+-\d+)": r"\1",
    r"git/pr/([^:]+):(\d+)": r"\1#\2",
    r"git/commit/([^:]+):([0-9a-f]{10})[0-9a-f]*": r"\1@\2",
    r"ci/run/([^:]+):(\d+)": r"\1 run \2",
    r"(?:git/repo|project/project)/(.+)": r"\1",
    r"identity/user/(.+)": r"@\1",
}
# Code stays as it was written, to be copied.
_CODE_OR_REF = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|myelin://(?P<organisation>[\w.-]+)/(?P<rest>[\w./:-]*\w)",
    re.DOTALL,
)


def with_short_refs(text: str, organisation: str) -> str:
    """Another organisation's stay whole, or they would pass for this one's."""

    def shortened(found: re.Match[str]) -> str:
        if found["organisation"] == organisation:
            for pattern, form in _SHORT_FORMS.items():
                if parts := re.fullmatch(pattern, found["rest"]):
                    return parts.expand(form)
        return found[0]

    return _CODE_OR_REF.sub(shortened, text)
