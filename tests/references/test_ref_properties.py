"""What holds of every `myelin://` ref."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from domain.errors import NotFound
from domain.markdown import to_html
from domain.references.marking import mark_html, marked_in
from domain.refs import Organisation

HANDLES = st.from_regex(r"[a-z0-9]([a-z0-9._-]{0,8}[a-z0-9])?", fullmatch=True)
ORGANISATIONS = st.builds(Organisation, st.just("id"), HANDLES)
KINDS = st.sampled_from(["issue/issue", "git/repo", "git/pr", "chat/message", "ci/run"])
NAMES = st.builds(
    "{}{}".format,
    st.lists(HANDLES, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", ":7"]),
)


@given(ORGANISATIONS, KINDS, NAMES)
def test_a_ref_and_a_bare_name_give_the_same_name(organisation, kind, name):
    assert organisation.unref(kind, organisation.ref(kind, name)) == name
    assert organisation.unref(kind, name) == name


@given(ORGANISATIONS, ORGANISATIONS, KINDS, KINDS, NAMES)
def test_a_ref_names_nothing_in_another_organisation_or_kind(ours, theirs, kind, other_kind, name):
    assume((ours.name, kind) != (theirs.name, other_kind))
    with pytest.raises(NotFound):
        ours.unref(kind, theirs.ref(other_kind, name))


@given(
    ORGANISATIONS, KINDS, NAMES, st.sampled_from(["{}", "See {}.", "({})", "- {}, then", "<{}>"])
)
def test_a_ref_is_found_whole_in_prose(organisation, kind, name, sentence):
    ref = organisation.ref(kind, name)
    assert marked_in(mark_html(to_html(sentence.format(ref)), None)) == [ref]
