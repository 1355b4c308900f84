"""A frozen vision transformer, which turns frames into features."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from more_itertools import chunked

from scriptgraph.compute import has_bfloat16, working_device
from scriptgraph.errors import ScriptgraphError
from scriptgraph.storage.hub import Snapshot, prepare_transformers

SIDE = 224  # of a frame, in pixels
_GRID = 2  # patches are averaged in each quarter of the frame, since left and right can be all that tells two steps
_BATCH = 8
_BATCH_ON_A_GPU = 128
_running = Lock()


@cache
def _load(folder: Path, device: str) -> tuple[Any, Any]:
    prepare_transformers()
    from transformers import AutoImageProcessor, AutoModel

    return AutoImageProcessor.from_pretrained(folder), AutoModel.from_pretrained(folder, dtype="float32").to(device)


def encode_frames(model: Snapshot, frames: Iterable[np.ndarray]) -> np.ndarray:
    """[frames, width] in half precision, for frames of [SIDE, SIDE, RGB]. Only one batch of them is held at a time."""
    import torch

    device = working_device()
    rows = []
    with _running, torch.inference_mode(), torch.autocast("cpu", enabled=has_bfloat16("cpu")):
        try:
            processor, network = _load(model.folder, device)
            across = SIDE // network.config.patch_size
        except (OSError, ValueError, AttributeError):
            raise ScriptgraphError(f"{model.name} is no vision transformer. Check pictures.model.") from None
        for batch in chunked(frames, _BATCH if device == "cpu" else _BATCH_ON_A_GPU):
            pixels = processor(batch, do_resize=False, do_center_crop=False, return_tensors="pt").to(device)
            patches = network(**pixels).last_hidden_state[:, -(across**2) :].mT.unflatten(2, (across, across))
            rows += list(torch.nn.functional.adaptive_avg_pool2d(patches, _GRID).flatten(1).half().cpu().numpy())
    return np.array(rows)
