"""Finds installed fonts for the characters that Matplotlib's own lacks, such as Japanese."""

import logging
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from manyview.errors import unknown_name

logger = logging.getLogger(__name__)


def add_fonts(figure: Figure) -> None:
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    wanted = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    usual = font_manager.findfont(font_manager.FontProperties())
    if lacking := frozenset(wanted - _drawn_by(usual, wanted)):
        families = _families_for(lacking)
        for text in texts:
            text.set_fontfamily([*dict.fromkeys([*text.get_fontfamily(), *families])])


def installed_font(name: str) -> str:
    """Matplotlib would quietly take another in place of one that it can't find."""
    families = font_manager.get_font_names()
    if name not in (*families, "serif", "sans-serif", "monospace"):
        raise unknown_name("font", name, sorted(families))
    return name


def _drawn_by(path: str, letters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except (RuntimeError, OSError):  # a bitmap font, or a damaged one
        return set()
    return {letter for letter in letters if font.get_char_index(ord(letter))}


@cache
def _families_for(letters: frozenset[str]) -> list[str]:
    """From the disk, since Matplotlib's list lacks the fonts installed after it was made."""
    lacking, families = set(letters), []
    paths = font_manager.findSystemFonts()
    for path in sorted(paths, key=lambda path: ("Sans" not in path, "Bold" in path, path)):
        if lacking and (drawn := _drawn_by(path, lacking)):
            font_manager.fontManager.addfont(path)
            families.append(font_manager.get_font(path).family_name)
            lacking -= drawn
    if lacking:
        logger.warning(
            "No installed font has %s, so the figure shows boxes. For Chinese, Japanese and "
            "Korean, install Noto Sans CJK (on Debian and Ubuntu, fonts-noto-cjk).",
            " ".join(sorted(lacking)[:8]),
        )
    return families
