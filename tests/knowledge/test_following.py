"""The live topic of pages."""

import pytest

from tests.support.knowledge import create, edit, share
from tests.support.live import Stream


@pytest.mark.slow
def test_a_stream_tells_nothing_of_private_pages_or_private_drafts(ana, bo):
    with Stream(bo, "pages") as stream:
        draft = edit(ana, create(ana, visibility="private"), "Second thoughts")
        assert stream.until(create(ana)["ref"]) == []
    share(ana, draft, "project")
    with Stream(bo, "pages", after=stream.start) as resumed:
        sent = resumed.until(create(ana)["ref"])
    events = [update["event"] for update in sent if update["ref"] == draft["ref"]]
    assert events == ["knowledge.page.updated", "knowledge.page.visibility_set"]
