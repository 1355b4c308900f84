"""Finding pretrained models, and the device to run them on."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from scriptgraph.core.errors import PassingFault, ScriptgraphError
from scriptgraph.core.files import digest_files
from scriptgraph.core.progress import log

_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors", "*Dense/model.safetensors"]


@dataclass(frozen=True, slots=True)
class Snapshot:
    name: str
    revision: str  # the hub's commit, or a digest of a local folder
    folder: Path


def fetch(name: str, revision: str = "main") -> Snapshot:
    """A model's files. The hub is asked only for a model that is not yet on this machine."""
    if Path(name).is_dir():
        files = sorted(file for pattern in _FILES for file in Path(name).glob(pattern))
        if not any(file.suffix == ".safetensors" for file in files):
            raise ScriptgraphError(f"{name}: no model.safetensors in this folder. Name a saved model.")
        return Snapshot(name, digest_files(*files), Path(name))

    from huggingface_hub import errors, snapshot_download, try_to_load_from_cache

    remedy = f"Run `hf download {name}` while online, or name a local folder in params.yaml."
    try:
        cached = [
            try_to_load_from_cache(name, file, revision=revision) for file in ("config.json", "model.safetensors")
        ]
        if all(isinstance(file, str) for file in cached):
            folder = Path(str(cached[0])).parent
        else:
            log.info("Downloading %s", name)
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        raise ScriptgraphError(f"There is no model {name} at revision {revision}. Check params.yaml.") from error
    except OSError as error:
        raise PassingFault(f"The model {name} is not on this machine and could not be fetched. {remedy}") from error
    if not any(folder.glob("model*.safetensors")):
        raise ScriptgraphError(f"The model {name} has no safetensors weights on this machine. {remedy}")
    return Snapshot(name, folder.name, folder)


def best_device() -> str:
    """`cuda`, `mps` or `cpu`. Where no GPU is possible, this spares the seconds that importing torch takes."""
    if sys.platform != "darwin" and not shutil.which("nvidia-smi") and not Path("/dev/nvidiactl").exists():
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def quieten_transformers() -> None:
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
