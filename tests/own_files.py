"""The files that the manual takes a reader to have, drawn from the samples."""

import shutil
from pathlib import Path

from conftest import SAMPLES
from PIL import Image, ImageDraw

import nnrecall

STAND_INS = """
import() { cat samples/screen.png; }
ffmpeg() { cat hud.png hud.png; }
xdotool() { echo "$@"; }
"""
STRIP = "0 1 2 3 4 5 6 7 8 9 . -"


def typed(size, **texts):
    """Each keyword is a place, such as at40_10."""
    picture = Image.new("L", size, "white")
    for place, text in texts.items():
        ImageDraw.Draw(picture).text([*map(int, place[2:].split("_"))], text, 0, font_size=18)
    return picture


def write_all():
    for name in "good.png", "board.png":
        shutil.copy(SAMPLES / "pages/clean.png", name)
    Image.open("samples/pages/stained.png").save("book.pdf")
    shutil.copy(SAMPLES / "icons/moon.png", "save.png")
    typed((90, 30), at5_3="Loading").save("loading.png")
    _text()
    _board()
    _tray()


def _text():
    typed((240, 30), at5_3=STRIP).save("strip.png")
    nnrecall.train("strip.png", text=STRIP).save("font.nnr")
    typed((30, 30), at8_3="7").save("seven.png")
    cells = {f"at{8 + 30 * (i % 5)}_{3 + 30 * (i // 5)}": str(i) for i in range(10)}
    typed((150, 60), **cells).save("sheet.png")
    for name in "hud.png", "screenshot.png":
        typed((1000, 60), at45_10="1250", at905_10="3.07").save(name)
    Path("lines").mkdir()
    for text in "0123456789", "9081726354":
        typed((140, 30), at5_3=text).save(f"lines/{text}.png")
        Path(f"lines/{text}.gt.txt").write_text(text)


def _board():
    game, icons = Image.new("RGB", (1000, 800), "#444444"), sorted(SAMPLES.glob("icons/*.png"))
    for row, column in (divmod(cell, 8) for cell in range(64)):
        square = Image.new("RGB", (80, 80), ["#eeddbb", "#aa8866"][(row + column) % 2])
        path = icons[column // 2] if row in (0, 7) else None
        if path:
            square.paste(icon := Image.open(path).resize((64, 64)), (8, 8), icon)
        folder = Path("pieces", path.stem if path else "empty")
        folder.mkdir(parents=True, exist_ok=True)
        square.save(folder / f"{(row + column) % 2}.png")
        game.paste(square, (310 + 80 * column, 120 + 80 * row))
    game.save("game.png")
    nnrecall.train("pieces", label_from="folder").save("chess.nnr")


def _tray():
    tray = Image.new("L", (400, 140), "white")
    Path("parts").mkdir()
    for place, name in enumerate("FKR"):
        part = Image.open(SAMPLES / f"letters/{name}.png").convert("L").resize((108, 108))
        part.save(f"parts/{name}.png")
        tray.paste(part.rotate(70 * place, Image.BICUBIC, fillcolor=255), (130 * place + 10, 15))
    tray.save("tray.png")
