"""What issues' and pull requests' comments have in common."""

from collections.abc import Iterable
from typing import Any

from domain.errors import NotFound


def comment_text(comments: Iterable[Any], locator: str) -> dict[str, object]:
    for comment in comments:
        if locator.lower() in (comment.id.lower(), comment.ref.lower()):
            return {"body": comment.body}
    raise NotFound(f"Comment {locator} was not found")
