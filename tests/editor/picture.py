"""Paints what `tmux capture-pane -e` returns, or what a test's Neovim shows."""

import io
import re

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

SIZE, WIDTH, HEIGHT = 20, 12, 24  # the font, and a cell, in pixels
INK, PAPER, RULE = (224, 226, 234), (20, 22, 27), (79, 82, 88)  # as in Neovim's own dark scheme
LOOK_ALIKES = str.maketrans("⎿⏺⏵⏸\xa0", "└●▸‖ ")  # the font lacks these


def paint(capture, columns, rows):
    fonts = {bold: ImageFont.truetype(f"DejaVuSansMono{'-Bold' * bold}.ttf", SIZE) for bold in (False, True)}
    image = Image.new("RGB", (columns * WIDTH, rows * HEIGHT), PAPER)
    draw, console = ImageDraw.Draw(image), Console(file=io.StringIO())
    capture = re.sub(r"\x1b\[58[\d:;]*m", "", capture)  # rich misreads the colour of an underline
    for row, line in enumerate(Text.from_ansi(capture.translate(LOOK_ALIKES)).split()):
        x, y = 0, row * HEIGHT
        for offset, character in enumerate(line.plain):
            style = line.get_style_at_offset(console, offset)
            ink, paper = _colour(style.color, INK), _colour(style.bgcolor, PAPER)
            if style.reverse:
                ink, paper = paper, ink
            if style.dim:
                ink = tuple((a + b) // 2 for a, b in zip(ink, paper, strict=True))
            end = x + WIDTH * cell_len(character)
            draw.rectangle((x, y, end, y + HEIGHT), paper)
            draw.text((x, y), character, ink, fonts[bool(style.bold) and character.isascii()])
            if style.underline:
                draw.line((x, y + HEIGHT - 2, end, y + HEIGHT - 2), RULE)
            x = end
    return image


def portrait(nvim):
    def sequence(style):
        codes = [code for name, code in (("bold", 1), ("underline", 4), ("reverse", 7)) if style.get(name)]
        for code, name in ((38, "foreground"), (48, "background")):
            codes += [code, 2, *style[name].to_bytes(3)]
        return f"\x1b[0;{';'.join(map(str, codes))}m"

    rows = nvim.cells()
    capture = "\n".join("".join(sequence(style) + text for text, style in row) for row in rows)
    return paint(capture, len(rows[0]), len(rows))


def photograph(rig, window):
    """The panes of a tmux window, each in its place."""
    size = rig.tmux("display-message", "-p", "-t", window, "#{window_width} #{window_height}").split()
    image = Image.new("RGB", ((int(size[0]) + 2) * WIDTH, (int(size[1]) + 1) * HEIGHT), PAPER)
    fields = "#{pane_id} #{pane_left} #{pane_top} #{pane_width} #{pane_height}"
    for pane, *place in map(str.split, rig.tmux("list-panes", "-t", window, "-F", fields).splitlines()):
        left, top, columns, rows = map(int, place)
        x, y = (left + 1) * WIDTH, top * HEIGHT + HEIGHT // 2
        image.paste(paint(rig.tmux("capture-pane", "-peN", "-t", pane), columns, rows), (x, y))
        if left:
            ImageDraw.Draw(image).line((x - WIDTH // 2, y, x - WIDTH // 2, y + rows * HEIGHT), RULE, 2)
    return image


def _colour(colour, default):
    return default if colour is None or colour.is_default else tuple(colour.get_truecolor(MONOKAI))
