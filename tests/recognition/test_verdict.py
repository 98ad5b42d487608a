import pytest

from nnrecall.recognition.verdict import BEATEN, TEXTBOOK, Evidence, Limits, verdict

LIMITS = Limits(lead=2, misfit=10, unexplained=1)


@pytest.mark.parametrize(
    ("winners", "evidence", "expected"),
    [
        (1, Evidence(2, 10, 1), ("match", None)),
        (1, Evidence(1.9, 10, 1), ("unsure", "close rival")),
        (1, Evidence(2, 10.1, 1), ("unsure", "poor fit")),
        (1, Evidence(2, 10, 1.1), ("unsure", "ink left over")),
        (2, Evidence(), ("tie", "close rival")),
        (0, Evidence(), ("unknown", "poor fit")),
    ],
)
def test_a_sure_answer_leads_fits_and_leaves_nothing_over(winners, evidence, expected):
    assert verdict(winners, evidence, LIMITS) == expected


def test_the_textbook_doubts_nothing():
    assert verdict(1, BEATEN, TEXTBOOK).status == "match"
