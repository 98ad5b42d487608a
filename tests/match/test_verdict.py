import pytest

from nnrecall.match.verdict import BEATEN, CLEAR, Evidence, verdict


@pytest.mark.parametrize(
    ("winners", "evidence", "expected"),
    [
        (1, Evidence(0, 0, 0, 0, 0, 0), ("match", None)),
        (1, Evidence(rival=0.1), ("unsure", "close rival")),
        (1, Evidence(misfit=0.1) | BEATEN, ("unsure", "poor fit")),
        (1, Evidence(left_over=0.1, misfit=9), ("unsure", "ink left over")),
        (1, Evidence.of_places([-1, 2], [False, True]), ("unsure", "part missing")),
        (2, CLEAR, ("tie", "close rival")),
        (0, CLEAR, ("unknown", "poor fit")),
    ],
)
def test_a_sure_answer_leads_fits_and_leaves_nothing_over(winners, evidence, expected):
    assert verdict(winners, evidence) == expected
