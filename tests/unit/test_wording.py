import pytest

from awbflow.domain.wording import counted, in_largest_unit, numbered


@pytest.mark.parametrize(
    ("seconds", "said"),
    [(0, (0, "s")), (119.9, (119, "s")), (120, (2, "m")), (7199, (119, "m")), (7200, (2, "h")), (172_800, (2, "d"))],
)
def test_a_duration_takes_the_largest_unit_of_which_it_has_two(seconds, said):
    assert in_largest_unit(seconds, "dhms") == said


def test_only_one_is_singular():
    assert [counted(n, "batch", "batches") for n in (0, 1, 1200)] == ["0 batches", "1 batch", "1,200 batches"]
    assert [numbered("page", pages) for pages in ([2], [1, 2, 3, 7])] == ["page 2", "pages 1-3, 7"]
