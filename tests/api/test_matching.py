"""What `--match` makes of real pictures."""

import numpy as np
import pytest
from conftest import F4, F, enlarged, grid
from PIL import Image

import nnrecall
from benchmarks import data
from benchmarks.data import CHARACTERS

GLYPHS = data.glyphs()


@pytest.fixture(scope="module")
def font():
    return nnrecall.train(GLYPHS, CHARACTERS)


@pytest.fixture(scope="module")
def f4():
    return nnrecall.train(F4.values(), F4)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def labels(results):
    return [each.label for each in results]


def right(results, truths):
    return np.mean([each.label == str(truth) for each, truth in zip(results, truths, strict=True)])


def exact(results, patterns):
    return np.mean([np.array_equal(r.image, x) for r, x in zip(results, patterns, strict=True)])


def on_paper(pattern, top, left, shape):
    page = np.ones(shape, dtype=bool)
    page[top : top + len(pattern), left : left + pattern.shape[1]] = pattern
    return page


@pytest.mark.parametrize(
    ("match", "share", "slack"), [("auto", 0.2, 0.01), ("auto", 0.3, 0.03), ("pixels", 0.4, 0)]
)
def test_restoration_reaches_the_bound(font, random, match, share, slack):
    truths = np.tile(np.arange(62), 5)
    cues = data.flipped(GLYPHS[truths], share, random)
    assert (
        exact(font.restore(cues, match=match), GLYPHS[truths])
        >= data.nearest_bound(GLYPHS, cues, truths) - slack
    )


def test_two_thousand_chinese_characters_reach_the_bound(random):
    patterns, truths = data.chinese_characters(), np.arange(2000)
    cues = data.flipped(patterns, 0.2, random)
    results = nnrecall.train(patterns, truths).restore(cues)
    assert exact(results, patterns) >= data.nearest_bound(patterns, cues, truths) - 0.01


@pytest.mark.parametrize(
    ("share", "least", "most"), [(0.2, 0.95, 1), (0.35, 0.3, 0.8), (0.42, 0, 0.05), (0.5, 0, 0)]
)
def test_sure_answers_are_right(font, random, share, least, most):
    results = font.classify(data.flipped(np.tile(GLYPHS, (5, 1, 1)), share, random))
    sure = np.array([each.status == "match" for each in results])
    assert np.mean(sure & (np.array(labels(results)) != list(CHARACTERS * 5))) <= 0.01
    assert least <= sure.mean() <= most


def test_moved_and_noisy_glyphs_are_restored_in_place(random):
    model = nnrecall.train(GLYPHS[:36], CHARACTERS[:36])
    moved = np.array(
        [on_paper(each, *random.integers(0, 7, 2), (38, 38))[3:35, 3:35] for each in GLYPHS[:36]]
    )
    assert exact(model.restore(data.flipped(moved, 0.2, random)), moved) >= 0.97


def test_a_noisy_glyph_is_found_among_many_on_a_larger_page(random):
    patterns = random.random((300, 6, 6)).repeat(4, 1).repeat(4, 2) < 0.6
    patterns[:, :4], patterns[:, -4:], patterns[:, :, :4], patterns[:, :, -4:] = [True] * 4
    pages = np.array([on_paper(each, 20, 3, (50, 40)) for each in patterns[:20]])
    assert exact(nnrecall.train(patterns).restore(data.flipped(pages, 0.1, random)), pages) == 1


@pytest.mark.parametrize("damage", [{"fade": 0.6}, {"erase": True}])
def test_one_sided_damage(font, damage):
    results = font.restore(nnrecall.distort(GLYPHS[:36], **damage))
    assert exact(results, GLYPHS[:36]) >= 0.94
    assert all(
        r.label == c for r, c in zip(results, CHARACTERS, strict=False) if r.status == "restored"
    )


@pytest.mark.parametrize("match", ["auto", "aligned", "strokes"])
def test_scale_margins_and_polarity(random, match):
    characters = CHARACTERS[:36]
    model = nnrecall.train([data.glyph(each) for each in characters], characters)
    pictures = [
        data.glyph(c, None, zoom, random.integers(0, 20, 4))
        for zoom in (0.75, 2.5)
        for c in characters
    ]
    results = model.classify([255 - each for each in pictures[::2]] + pictures[1::2], match=match)
    assert right(results, (characters * 2)[::2] + (characters * 2)[1::2]) >= (
        0.85 if match == "aligned" else 0.98
    )
    sure = {place: each for place, each in enumerate(results) if each.status == "match"}
    assert all(each.negative == (place < 36) for place, each in sure.items())
    assert len(sure) >= (5 if match == "aligned" else 60)


def test_noise_and_blanks_are_unknown(font, random):
    pictures = random.random((401, 32, 32)) < np.linspace(0, 1, 401)[:, None, None]
    statuses = [each.status for each in font.classify(pictures)]
    assert statuses.count("unknown") >= 397
    assert "match" not in statuses


def test_letters_are_not_sure_digits():
    pictures = [data.glyph(each) for each in CHARACTERS]
    results = nnrecall.train(pictures[:10], CHARACTERS[:10]).classify(pictures[10:])
    assert np.mean([each.status in ("unsure", "unknown") for each in results]) >= 0.8


def test_a_shape_of_an_unusual_height_must_match_more_closely():
    model = nnrecall.train([data.glyph(each) for each in CHARACTERS[:10]], CHARACTERS[:10])
    small = [data.glyph(each, zoom=0.75, margins=(4, 4, 4, 4)) for each in "D0"]
    results = model.classify([data.glyph("D"), *small])
    assert labels(results) == ["0", "0", "0"]
    assert [each.status for each in results] == ["match", "unsure", "match"]


@pytest.mark.parametrize("times", [1, 4])
@pytest.mark.parametrize(
    ("cue", "tied"), [("111/100/101/101/111", "06"), ("111/001/111/101/111", "238")]
)
def test_exact_ties_stand(cue, tied, times):
    model = nnrecall.train([enlarged(each, times) for each in F.values()], F)
    (named,), (restored,) = (
        model.classify(enlarged(grid(cue), times)),
        model.restore(enlarged(grid(cue), times)),
    )
    assert (named.status, named.label, named.labels, named.distance) == (
        "tie",
        None,
        list(tied),
        times**2,
    )
    assert (restored.status, restored.labels, restored.flipped) == ("tie", list(tied), 0)


def test_a_tie_of_two_halves_stands(font):
    differing = np.flatnonzero(GLYPHS[3] != GLYPHS[8])
    pair = GLYPHS[[3, 8]].copy()
    pair[1].flat[differing[: len(differing) % 2]] ^= True
    between = pair[0].copy()
    between.flat[differing[len(differing) % 2 :][: len(differing) // 2]] ^= True
    assert nnrecall.train(pair, "38").classify(between)[0].labels == ["3", "8"]


@pytest.mark.parametrize("patterns", [F, F4])
def test_a_blank_is_unknown_unless_it_was_trained(patterns):
    white = np.ones_like(patterns["0"])
    assert [
        each.status
        for each in nnrecall.train(patterns.values(), patterns).classify([white, ~white])
    ] == ["unknown"] * 2
    model = nnrecall.train([*patterns.values(), white], [*patterns, "space"])
    assert labels(model.classify([white, np.ones((9, 9), bool), ~white])) == [
        "space",
        "space",
        None,
    ]


def test_an_absent_shape_is_refused_by_distance():
    model, cue = nnrecall.train(F.values(), F), grid("101/101/010/101/101")
    assert model.classify(cue)[0].labels == ["4", "8"]
    assert [model.classify(cue, max_distance=d)[0].status for d in (2, "20%", 4)] == [
        "unknown",
        "unknown",
        "tie",
    ]


@pytest.mark.parametrize("shift", [1, 2, 3, 4])
def test_shift_keeps_the_label(f4, shift):
    moved = [on_paper(each, 4 + shift, 4 - shift, (28, 20)) for each in F4.values()]
    centred = nnrecall.train([on_paper(each, 4, 4, (28, 20)) for each in F4.values()], F4)
    for model in (f4, centred):
        assert [(each.status, each.label) for each in model.restore(moved)] == [
            ("stored", c) for c in F4
        ]


@pytest.mark.parametrize("times", [1, 2, 3, 6, 60])
def test_scale_keeps_the_label(f4, times):
    results = f4.restore([enlarged(each, times) for each in F.values()])
    assert [(each.status, each.label) for each in results] == [("stored", c) for c in F]


def test_smooth_shrinking_keeps_the_label_but_not_under_pixels(f4):
    small = [
        Image.fromarray(each).convert("L").resize((9, 15), Image.Resampling.LANCZOS)
        for each in F4.values()
    ]
    assert labels(f4.classify(small)) == list(F4)
    error = f4.classify(small[0], match="pixels")[0].error
    assert "9x15" in error and "12x20" in error


@pytest.mark.parametrize("margin", [0, 1, 6])
def test_light_on_dark_keeps_the_label_and_the_polarity(f4, margin):
    padded = [np.pad(each, margin, constant_values=True) for each in F4.values()]
    pictures = [
        Image.fromarray(np.where(each[..., None], (0, 90, 200), 255).astype(np.uint8))
        for each in padded
    ]
    results = f4.restore(pictures)
    assert [(each.status, each.label, each.negative) for each in results] == [
        ("stored", c, True) for c in F4
    ]


def test_a_small_glyph_on_a_huge_page_with_specks(font):
    page = on_paper(GLYPHS[5], 1500, 300, (2000, 3000))
    specked = page.copy()
    specked[[10, 900, 1990], [2500, 40, 2990]] = False
    (result,) = font.restore(specked)
    assert (result.label, result.flipped) == ("5", 3)


def test_training_pictures_of_mixed_sizes(random):
    pictures = [
        data.glyph(c, None, zoom) for c, zoom in zip("ABCDEF", (1, 2, 0.8, 3, 1, 1.5), strict=True)
    ]
    for size in (None, (24, 24)):
        model = nnrecall.train(pictures, "ABCDEF", size=size)
        assert labels(
            model.classify(pictures + [data.glyph(c, None, 1.3) for c in "ABCDEF"])
        ) == list("ABCDEF" * 2)
        assert [each.image.size for each in model.restore(pictures)] == [
            each.shape for each in pictures
        ]
    with pytest.raises(nnrecall.NnrecallError, match=r"32x32 but .* 64x64"):
        nnrecall.train(pictures, "ABCDEF", match="pixels")


@pytest.mark.parametrize("engines", [(), ("hopfield", "perceptron")])
def test_a_redrawn_shape_restores_to_its_class(engines):
    model = nnrecall.train(GLYPHS[:10], CHARACTERS[:10], engines=engines)
    leant = [
        Image.fromarray(data.glyph(c)).rotate(9, Image.Resampling.BILINEAR, fillcolor=255)
        for c in CHARACTERS[:10]
    ]
    named = model.classify(leant)
    assert right(named, CHARACTERS[:10]) >= 0.9
    assert [each.by for each in named].count("strokes") >= 7
    assert exact(model.restore(leant), GLYPHS[[int(each.label) for each in named]]) == 1


@pytest.mark.parametrize("hidden_by", [0, 120, 255])
@pytest.mark.parametrize("options", [{}, {"match": "pixels"}, {"rule": "projection"}])
def test_a_mask_completes_from_the_known_pixels_alone(hidden_by, options):
    known = np.ones((32, 32), dtype=bool)
    known[:17] = False
    model = nnrecall.train(GLYPHS[:10], CHARACTERS[:10], **options)
    results = model.restore(
        [np.where(known, each * 255, hidden_by) for each in GLYPHS[:10]], mask=known
    )
    assert [(each.status, each.label) for each in results] == [
        ("restored", c) for c in CHARACTERS[:10]
    ]
    assert exact(results, GLYPHS[:10]) == 1


def test_a_mask_never_gives_a_sure_wrong_class(font):
    known = np.arange(32)[:, None].repeat(32, axis=1) < 20
    for pictures, least in ((GLYPHS, 0.85), (np.roll(GLYPHS, 2, axis=2), 0.7)):
        results = font.restore(pictures & known, mask=known)
        assert right(results, CHARACTERS) >= least  # E and F, and others, now tie
        assert all(
            r.label == c
            for r, c in zip(results, CHARACTERS, strict=True)
            if r.status in ("stored", "restored")
        )


def test_a_mask_that_hides_the_difference_gives_a_tie(f4):
    (result,) = f4.restore(F4["8"], mask=F4["8"] == F4["0"])
    assert (result.status, result.labels) == ("tie", ["0", "8"])


def test_handwriting_from_one_example(random):
    drawings = data.data_set("omniglot/background_small1")
    greek = drawings["alphabet"] == "Greek"
    known, asked = (greek & (drawings["drawer"] == drawer) for drawer in (1, 2))
    model = nnrecall.train(drawings["images"][known], drawings["character"][known])
    assert right(model.classify(drawings["images"][asked]), drawings["character"][asked]) >= 0.75
    patterns = drawings["images"][known] > 127
    assert exact(model.restore(data.flipped(patterns, 0.2, random)), patterns) == 1


def test_faces():
    faces = data.data_set("orl/orl")
    known, asked = faces["shot"] <= 3, faces["shot"] == 4
    model = nnrecall.train(faces["images"][known], faces["labels"][known])
    assert model.inspect()["kind"] == "photographs"
    assert right(model.classify(faces["images"][asked]), faces["labels"][asked]) >= 0.92
