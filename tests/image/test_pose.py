import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnrecall.image.boxes import ink_boxes
from nnrecall.image.pose import Pose

PATTERN = np.random.default_rng(0).random((1, 6, 6)) < 0.5


def about_the_middle(turn):
    return (Pose.upright((3, 3)) @ turn @ Pose.upright((-3, -3)))[None]


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_pattern_is_painted_turned_and_mirrored_and_viewed_as_it_was(quarters, mirrored):
    pose = about_the_middle(Pose.turned(90 * quarters, mirrored))
    picture = pose.paint(PATTERN, (6, 6))
    assert np.array_equal(picture[0], np.rot90(PATTERN[0, :, :: -1 if mirrored else 1], quarters))
    assert np.array_equal(pose.view(picture, np.arange(1), (6, 6)), PATTERN)


@given(st.floats(-179, 179), st.floats(0.1, 10), st.booleans())
def test_a_pose_tells_its_parts(angle, scale, mirrored):
    pose = Pose.upright((4, -2), scale) @ Pose.turned(angle, mirrored)
    assert (pose.angle, *pose.scale) == pytest.approx((angle, scale, scale), abs=1e-9)
    assert (pose.mirrored, pose.corner.tolist()) == (mirrored, [4, -2])


def test_a_box_follows_its_pattern():
    bar = np.zeros((1, 6, 6), dtype=bool)
    bar[0, 1:2, 0:5] = True
    pose = Pose.upright((7, 2), 2) @ about_the_middle(Pose.turned(90))
    assert np.array_equal(pose.around(ink_boxes(bar)), ink_boxes(pose.paint(bar, (20, 20))))
