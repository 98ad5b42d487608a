import pytest

from nnrecall.recognition.verdict import BEATEN, TEXTBOOK, Evidence, Limits, status

LIMITS = Limits(lead=2, misfit=10, unexplained=1)


@pytest.mark.parametrize(
    ("winners", "evidence", "expected"),
    [
        (1, Evidence(2, 10, 1), "match"),
        (1, Evidence(1.9, 10, 1), "unsure"),
        (1, Evidence(2, 10.1, 1), "unsure"),
        (1, Evidence(2, 10, 1.1), "unsure"),
        (2, Evidence(), "tie"),
        (0, Evidence(), "unknown"),
    ],
)
def test_a_sure_answer_leads_fits_and_leaves_nothing_over(winners, evidence, expected):
    assert status(winners, evidence, LIMITS) == expected


def test_the_textbook_doubts_nothing():
    assert status(1, BEATEN, TEXTBOOK) == "match"
