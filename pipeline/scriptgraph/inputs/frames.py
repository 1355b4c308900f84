"""A video's pictures, one a second: the frames of a recording, or the rows of a `.npy` file of features."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.media import picture_frames

FEATURES = ".npy"
MAX_WIDTH = 4_096  # learning holds several matrices of this size squared
LAYOUT = "Save an array of floats with a row a second, and transpose one that has a column a frame."


def read_features(path: Path) -> np.ndarray:
    """[seconds, width], mapped from the file. Nothing is unpickled."""
    try:
        rows = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OSError):
        raise ScriptgraphError(f"{path}: not a whole NumPy array of numbers. {LAYOUT}") from None
    if rows.ndim != 2 or rows.dtype.kind != "f" or not rows.size or rows.shape[1] > MAX_WIDTH:
        found = f"{rows.dtype} of shape {rows.shape}"
        raise ScriptgraphError(f"{path}: {found}, not features that are at most {MAX_WIDTH:,} wide. {LAYOUT}")
    return rows


def sample_frames(path: Path, side: int) -> Iterator[np.ndarray]:
    """[side, side, RGB] for the middle of each second, upright. A frame is squeezed, so that nothing is cut off."""
    import av

    second = 0
    try:
        for time, frame in picture_frames(path):
            # A screen recording holds one frame for as long as nothing moves.
            while time + frame.duration * frame.time_base > second + 0.5:
                picture = frame.to_ndarray(width=side, height=side, format="rgb24", interpolation="AREA")
                yield np.rot90(picture, round(frame.rotation / 90)).copy()
                second += 1
    except av.FFmpegError as error:
        raise ScriptgraphError(f"{path}: it is damaged at {second} s ({error.strerror}). Copy it again.") from None
