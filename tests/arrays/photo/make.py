"""Writes the files that mod.rs reads, with Pillow: `python make.py`, in this folder."""

from PIL import Image

TOP = [(200, 40, 40), (40, 200, 40), (40, 40, 200)]
BOTTOM = [(220, 220, 60), (30, 30, 30), (60, 200, 220)]

# Two rows of three squares, each of 16 pixels a side.
card = Image.new("RGB", (3, 2))
card.putdata(TOP + BOTTOM)
card = card.resize((48, 32), Image.Resampling.NEAREST)

card.save("baseline.jpg", quality=90, optimize=True)
card.save("progressive.jpg", quality=90, progressive=True)
card.save("restarts.jpg", quality=90, optimize=True, restart_marker_blocks=1)
card.convert("L").save("grey.jpg", quality=90, optimize=True)

# Unlike Pillow's own conversion, this one uses the black ink.
inks = Image.new("CMYK", card.size)
pixels = zip(*[iter(card.tobytes())] * 3, strict=True)
inks.putdata([(*(255 - 255 * v // max(p) for v in p), 255 - max(p)) for p in pixels])
inks.save("cmyk.jpg", quality=90, optimize=True)
