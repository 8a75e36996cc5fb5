"""Paints what a test's Neovim shows."""

import math

from PIL import Image, ImageDraw, ImageFont

SIZE, WIDTH, HEIGHT = 20, 12, 24  # the font, and a cell, in pixels


def portrait(nvim):
    fonts = {
        False: ImageFont.truetype("DejaVuSansMono.ttf", SIZE),
        True: ImageFont.truetype("DejaVuSansMono-Bold.ttf", SIZE),
    }
    rows = nvim.cells()
    image = Image.new("RGB", (len(rows[0]) * WIDTH, len(rows) * HEIGHT))
    draw = ImageDraw.Draw(image)
    for row, cells in enumerate(rows):
        for column, (text, style) in enumerate(cells):
            x, y = column * WIDTH, row * HEIGHT
            ink, paper = (f"#{style[name]:06x}" for name in ("foreground", "background"))
            if style.get("reverse"):
                ink, paper = paper, ink
            draw.rectangle((x, y, x + WIDTH, y + HEIGHT), paper)
            draw.text((x, y), text, ink, fonts[bool(style.get("bold")) and text.isascii()])
    return image


def sheet(pictures, across=3):
    """Return pictures of one size in rows, with a gap around each."""
    width, height = (side + HEIGHT for side in pictures[0].size)
    image = Image.new("RGB", (across * width, math.ceil(len(pictures) / across) * height), "#808080")
    for number, picture in enumerate(pictures):
        row, column = divmod(number, across)
        image.paste(picture, (column * width + HEIGHT // 2, row * height + HEIGHT // 2))
    return image
