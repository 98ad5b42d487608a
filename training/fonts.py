"""The fonts in which the drawings are set."""

from functools import cache
from pathlib import Path

FONT_FOLDERS = Path("/usr/share/fonts"), Path("/usr/share/texmf/fonts")  # as on Debian


@cache
def fonts(patterns: str) -> list[Path]:
    """Return the files that match any of these names, which are set apart by spaces."""
    files = sorted(file for folder in FONT_FOLDERS for file in folder.rglob("*"))
    found = [[file for file in files if file.match(pattern)] for pattern in patterns.split()]
    if not all(found):
        raise SystemExit(f"install the fonts that docs/architecture.md lists: {patterns}")
    return [font for fonts in found for font in fonts]
