from hypothesis import given
from hypothesis import strategies as st

from domain.skills.matching import known_as, most_alike

# Multiples of 128, so that many fall on the same bit.
TERMS = st.frozensets(st.integers(0, 12).map(lambda number: number * 128), min_size=1)


@given(TERMS, TERMS, st.sampled_from([0.6, 0.85]))
def test_the_shortcut_changes_no_answer(ours, theirs, least):
    is_alike = 2 * len(ours & theirs) / (len(ours) + len(theirs)) >= least
    assert most_alike(ours, [known_as("it", tuple(theirs))], least) == ("it" if is_alike else None)
