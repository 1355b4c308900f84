"""A video's features, a row a second: from its `.npy` file, or from its recording through the image encoder."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.frames import FEATURES, LAYOUT, read_features, sample_frames
from scriptgraph.inputs.tracks import part_with_picture
from scriptgraph.networks.image_encoder import SIDE, encode_frames
from scriptgraph.progress import log
from scriptgraph.records import Video
from scriptgraph.storage.cache import Cache, digest_files
from scriptgraph.storage.hub import Snapshot, machine_cache
from scriptgraph.storage.versions import result_key


def pictures_file(video: Video, may_encode: bool) -> Path | None:
    """Its features; or else, if frames may be encoded, that part of its recording which has a picture."""
    if video.features:
        return Path(video.features)
    return part_with_picture(Path(video.recording)) if video.recording and may_encode else None


def _encoded(recording: Path, encoder: Snapshot) -> np.ndarray:
    cache = Cache(machine_cache() / "frames")
    key = result_key("embedding", "frames", encoder.revision, digest_files(recording))
    stored = cache.get([key])
    if not stored:
        log.info("Looking at %s", recording)
        stored = {key: save({"rows": encode_frames(encoder, sample_frames(recording, SIDE))})}
        cache.put(stored)
    return load(stored[key])["rows"]


def features_of(file: Path, encoder: Snapshot | None) -> np.ndarray:
    """[seconds, width], of what `pictures_file` gives. Those that the encoder makes are cached by content."""
    rows = _encoded(file, encoder) if encoder and file.suffix != FEATURES else read_features(file)
    if not rows.size or not np.isfinite(rows).all():
        raise ScriptgraphError(f"{file}: it has no whole second of pictures, or holds NaN or infinity. Make it again.")
    return rows


def check_width(rows: np.ndarray, width: int, file: Path) -> None:
    """Refuse the features of this `file` unless they have the task's `width`."""
    if rows.shape[1] != width:
        raise ScriptgraphError(
            f"{file}: its shape is {rows.shape}, but the width of the task's features is {width}. "
            f"Make all of them with one network. {LAYOUT}"
        )
