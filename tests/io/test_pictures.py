"""A picture that looks right in a viewer gives the right pattern."""

import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from conftest import F4, grid
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

import nnrecall
from benchmarks.data import outside
from nnrecall import NnrecallError
from nnrecall.io.formats import BY_EXTENSION
from nnrecall.io.pictures import as_image, decode, encode

GLYPH = np.pad(F4["4"], ((3, 5), (4, 6)), constant_values=True)
EXTENSIONS = [".png", ".bmp", ".pbm", ".pgm", ".ppm", ".gif", ".tif", ".jpg", ".webp", ".xbm"]


def encoded(image, kind, **options):
    buffer = BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        buffer, kind, **options
    )
    return buffer.getvalue()


def seen(data):
    with open("picture.dat", "wb") as file:
        file.write(data)
    return [pattern > 0 for pattern in nnrecall.patterns("picture.dat")]


def painted(ink, paper, kind=np.uint8):
    mask = GLYPH[..., None] if np.ndim(ink) else GLYPH
    return np.where(mask, paper, ink).astype(kind)


def bmp(indices, depth, palette):
    bits = np.unpackbits(indices.astype(np.uint8)[::-1, :, None], axis=2)[:, :, -depth:]
    rows = np.packbits(bits.reshape(len(indices), -1), axis=1)
    pixels = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes()
    start = 54 + 4 * len(palette)
    info = struct.pack("<IiiHH6I", 40, *indices.shape[::-1], 1, depth, 0, 0, 0, 0, len(palette), 0)
    colours = b"".join(bytes([level] * 3 + [0]) for level in palette)
    return b"BM" + struct.pack("<3I", start + len(pixels), 0, start) + info + colours + pixels


def png(size, depth, colour, rows, key=b""):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBB3x", *size, depth, colour))
        + (chunk(b"tRNS", key) if key else b"")
        + chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
        + chunk(b"IEND", b"")
    )


def turned(kind, **options):
    exif = Image.Exif()
    exif[274] = 6
    return encoded(np.rot90(painted(0, 255)), kind, exif=exif, **options)


def shadowed(ink, paper, light):
    return encoded((painted(ink, paper) * light).astype(np.uint8), "PNG")


RAMP = np.linspace(0.25, 1, GLYPH.shape[1])
TRAPS = {
    **{f"{d}-bit BMP": bmp(GLYPH, d, [0, 255]) for d in (1, 4, 8)},
    **{f"{d}-bit BMP, white first": bmp(~GLYPH, d, [255, 0]) for d in (1, 4, 8)},
    "4-bit BMP of greys 0 to 15": bmp(GLYPH * 15, 4, range(16)),
    "grey paper": encoded(painted(0, 200), "PNG"),
    "faint ink": encoded(painted(180, 200), "PNG"),
    "black on transparent": encoded(painted([0, 0, 0, 255], [0, 0, 0, 0]), "PNG"),
    "white on transparent": encoded(painted([255] * 4, [0] * 4), "PNG"),
    "alpha all zero": encoded(painted([0, 0, 0, 0], [255, 255, 255, 0]), "TIFF"),
    "16-bit PNG": encoded(painted(1000, 60000, np.uint16), "PNG"),
    "16-bit, within one 8-bit step": encoded(painted(1030, 1090, np.uint16), "PNG"),
    "16-bit PGM": encoded(painted(1000, 60000, np.uint16), "PPM"),
    "16-bit min-is-white": encoded(painted(60000, 1000, np.uint16), "TIFF", tiffinfo={262: 0}),
    "float": encoded(painted(0.1, 0.9, np.float32), "TIFF"),
    "float with NaN paper": encoded(painted(-3, np.nan, np.float32), "TIFF"),
    "0/1 mask": encoded(painted(0, 1), "PNG"),
    "CMYK JPEG": encoded(as_image(GLYPH).convert("CMYK"), "JPEG", quality=95),
    "red on equally bright green": encoded(painted([255, 0, 0], [0, 130, 0]), "PNG"),
    **{f"turned {kind}": turned(kind, quality=95) for kind in ("JPEG", "PNG", "WEBP")},
    "turned TIFF": turned("TIFF"),
    "fading light": shadowed(90, 250, RAMP),
    "hard shadow": shadowed(90, 250, np.where(RAMP < 0.6, 0.3, 1)),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_traps(trap):
    assert np.array_equal(seen(TRAPS[trap]), [GLYPH])


def test_light_ink_under_uneven_light():
    glare = np.linspace(0, 0.7, GLYPH.shape[1])
    assert np.array_equal(
        seen(encoded((255 - painted(40, 245) * (1 - glare)).astype(np.uint8), "PNG")), [~GLYPH]
    )


KEYED = {
    "2-bit grey": png((4, 1), 2, 0, [bytes([0b00010001])], key=b"\0\1"),
    "4-bit grey": png((4, 1), 4, 0, [b"\x05\x05"], key=b"\0\5"),
    "8-bit grey": png((4, 1), 8, 0, [b"\0\x50" * 2], key=b"\0\x50"),
    "8-bit RGB": png((4, 1), 8, 2, [b"\0\0\0\1\2\3" * 2], key=b"\0\1\0\2\0\3"),
    "16-bit RGB": png((4, 1), 16, 2, [(bytes(6) + b"\x10\x20" * 3) * 2], key=b"\x10\x20" * 3),
}


@pytest.mark.parametrize("kind", KEYED)
def test_a_colour_key_is_transparent_at_any_depth(kind):
    assert next(decode("key", KEYED[kind])).grey.tolist() == [[0, 255, 0, 255]]


def test_pillow_still_needs_the_colour_key_repair():
    assert np.asarray(Image.open(BytesIO(KEYED["16-bit RGB"])).convert("RGBA"))[..., 3].all()


def test_pillow_still_needs_the_palette_repair():
    try:
        decoded = np.asarray(Image.open(BytesIO(bmp(GLYPH, 4, [0, 255]))).convert("1"))
    except ValueError:  # some versions garble this file, and some refuse it
        decoded = None
    assert not np.array_equal(decoded, GLYPH)


def test_the_format_suites():
    paths = [*outside("formats/bmpsuite").glob("*.bmp"), *outside("formats/pngsuite").glob("*.png")]
    refused = []
    for path in paths:
        try:
            (picture,) = decode(path.name, path.read_bytes())
        except NnrecallError:
            refused.append(path.name)
            continue
        expected = Image.open(outside(f"formats/expected/{path.parent.name}/{path.stem}.png"))
        wrong = np.abs(picture.grey - np.asarray(expected.convert("L"), float)) > 2
        assert wrong.mean() <= 0.01, path.name
    assert len(paths) == 188
    assert refused in ([], ["rgb32bf.bmp"])


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)),
    st.sampled_from([*EXTENSIONS, ".txt"]),
)
def test_round_trips(pattern, extension):
    (picture,) = decode("trip", encode(as_image(pattern), extension))
    assert np.array_equal(picture.grey >= 128, pattern)
    assert picture.format == BY_EXTENSION.get(extension, "GRID")


@pytest.mark.parametrize("kind", ["GIF", "TIFF", "PNG", "WEBP"])
def test_every_frame_is_a_picture(kind):
    first, *rest = (as_image(pattern).convert("L") for pattern in F4.values())
    data = encoded(first, kind, save_all=True, append_images=rest, lossless=True)
    assert np.array_equal(seen(data), list(F4.values()))
    assert [each.name for each in decode("film", data)][:2] == ["film[0]", "film[1]"]


@pytest.mark.parametrize("first", EXTENSIONS)
@pytest.mark.parametrize("second", [".png", ".pbm", None])
def test_joined_pictures_are_all_read(first, second):
    patterns = [F4["1"], F4["2"], F4["3"]]
    parts = map(encode, map(as_image, patterns), [first, second or first, first])
    assert np.array_equal(seen(b"".join(parts)), patterns)


def test_plain_pbm_stream():
    assert np.array_equal(seen(b"P1\n# P1 1 1\n2 1\n1 0\nP1 2 1 01\n"), [grid("10"), grid("01")])


def test_a_phone_jpeg_with_a_second_map_is_read():
    picture = as_image(GLYPH).convert("L")
    data = encoded(
        picture, "MPO", save_all=True, append_images=[picture.resize((4, 4))], quality=95
    )
    assert np.array_equal(seen(data), [GLYPH])


@pytest.mark.parametrize("kind", ["EPS", "TGA", "PCX", "ICO"])
def test_no_other_decoder_is_reached(kind):
    with pytest.raises(NnrecallError, match=r"picture\.dat: (not a BMP|ICO pictures are not read)"):
        seen(encoded(painted(0, 255), kind))


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_truncated_file_is_refused_by_name(extension):
    data = encode(as_image(np.random.default_rng(0).random((64, 64)) < 0.5), extension)
    with pytest.raises(NnrecallError, match=r"^picture\.dat: "):
        seen(data[: len(data) * 2 // 3])


@pytest.mark.parametrize("data", [png((60000, 60000), 8, 0, [b""]), b"P4 99999 99999 \0"])
def test_a_huge_picture_is_refused_from_its_header(data):
    with pytest.raises(NnrecallError, match="more than the limit of 175,000,000 pixels"):
        seen(data)


def test_a_huge_file_is_refused_unread():
    with open("huge.png", "wb") as file:
        file.write(encoded(GLYPH, "PNG"))
        file.truncate(2_000_000_000)
    with pytest.raises(NnrecallError, match="larger than the limit"):
        nnrecall.patterns("huge.png")


@pytest.mark.parametrize(
    ("ink", "paper", "kind"),
    [(0, 1, bool), (-1, 1, np.int8), (0, 1, np.uint8), (0.2, 0.3, float), (-500, 9e4, np.int64)],
)
def test_in_any_array_higher_is_lighter(ink, paper, kind):
    assert np.array_equal(nnrecall.patterns(painted(ink, paper, kind))[0] > 0, GLYPH)


def test_a_fixed_threshold_makes_only_darker_levels_dark():
    levels = np.array([[99, 100, 101]], dtype=np.uint8)
    assert nnrecall.patterns(levels, threshold=100)[0].tolist() == [[-1, 1, 1]]
