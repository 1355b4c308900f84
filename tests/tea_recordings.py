"""Synthetic recordings, in which a frame's colour tells its step."""

import base64
import io
from fractions import Fraction

import av
import numpy as np
from helpers import vtt, write
from PIL import Image, ImageFilter

TEA = "Make Tea"
STEPS = ["Boil the water", "Warm the teapot", "Add the tea leaves", "Pour the water over the leaves", "Strain the tea"]
SAID = [
    "First, boil the water in the kettle.",
    "Now warm the teapot with a splash.",
    "Then add the tea leaves to the pot.",
    "Pour the water over the leaves.",
    "Finally, strain the tea into a cup.",
]
COLOURS = np.array([(200, 0, 0), (0, 200, 0), (0, 0, 200), (200, 200, 0), (200, 0, 200)])
RATE = 5  # frames a second; each step lasts five seconds


def frame_at(second):
    """Only the fourth second of each step is sharp: it starts black, fades in and is blurred. The top left is white."""
    step, within = divmod(int(second), 5)
    checks = np.indices((96, 160)).__floordiv__(4).sum(axis=0) % 2
    pixels = COLOURS[step] + 50 * checks[..., None]
    pixels[:24, :24] = 255
    image = Image.fromarray((pixels * [0, 0.4, 1, 1, 1][within]).astype(np.uint8))
    return image.filter(ImageFilter.GaussianBlur(3)) if within in (2, 4) else image


def record(path, rotation=0, pixel_width=1):
    """With its captions beside it."""
    write(path.with_suffix(".vtt"), vtt(SAID))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "12", "g": "35", "sc_threshold": "0"})
        stream.width = 160
        stream.height = 96
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_width)
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(5 * len(STEPS) * RATE):
            container.mux(stream.encode(av.VideoFrame.from_image(frame_at(number / RATE))))
        container.mux(stream.encode())
    return path


def image_of(still):
    return Image.open(io.BytesIO(base64.b64decode(still.jpeg)))


def step_shown(still):
    return int(np.linalg.norm(COLOURS - np.median(image_of(still), axis=(0, 1)), axis=1).argmin())
