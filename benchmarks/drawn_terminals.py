"""Made-up screenshots of a terminal."""

from itertools import cycle

from PIL import Image, ImageDraw

from benchmarks.data import font

ASCII = "".join(map(chr, range(33, 127)))
CODE = [
    ASCII[:47],
    ASCII[47:],
    "def total(rows):",
    '    if x_1 >= 0.5 and s != "a\\b":',
    "        return {k: v[-1] for k in `ls`}",
    "    ...",
    "-----",
    "______  ^",
    "  __init__ = a*b/c + <d> & 'I l 1 O 0'",
]
COLOURS = """
    #cd0000 #00cd00 #cdcd00 #0000ee #cd00cd #00cdcd #e5e5e5 #7f7f7f
    #ff0000 #00ff00 #ffff00 #5c5cff #ff00ff #00ffff #ffffff
""".split()


def terminal(lines, name, size, colours=("#e5e5e5",)):
    """Give each character the next colour. The sixteenth, black, is the paper."""
    face, inks = font(name, size), cycle(colours)
    width, height = round(face.getlength("M")), round(1.25 * size)
    picture = Image.new("RGB", (width * max(map(len, lines)) + 16, height * len(lines) + 16))
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            corner = 8 + column * width, 8 + row * height
            ImageDraw.Draw(picture).text(corner, character, next(inks), face)
    return picture
