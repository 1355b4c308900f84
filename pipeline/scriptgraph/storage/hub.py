"""Finding pretrained models."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from scriptgraph.errors import PassingFault, ScriptgraphError
from scriptgraph.progress import log
from scriptgraph.storage.cache import digest, digest_files
from scriptgraph.storage.disk import remove, replacing

# Not `model.fp32-00001-of-00002.safetensors`, which is a second copy. `model.bin` is CTranslate2's.
_WEIGHTS = ["model.safetensors", "model-*-of-*.safetensors", "*Embedding/model.safetensors", "model.bin"]
_FILES = ["*.json", "*.txt", "*.model", "*Dense/model.safetensors", *_WEIGHTS]
_TRIES = 3
_UNUSED_SECONDS = 60 * 86_400


@dataclass(frozen=True, slots=True)
class Snapshot:
    name: str
    revision: str  # the hub's commit, or a digest of a local folder
    folder: Path


def machine_cache() -> Path:
    """For what belongs to a model, and to no workspace."""
    return user_cache_path("scriptgraph")


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)


def _download(name: str, revision: str) -> Path:
    import httpx2
    from huggingface_hub import errors, snapshot_download

    download = partial(snapshot_download, name, revision=revision, allow_patterns=_FILES)
    with suppress(errors.LocalEntryNotFoundError):  # absent, or a download that broke off
        folder = Path(download(local_files_only=True))
        if _has_weights(folder):
            return folder
    log.info("Downloading %s", name)
    for _ in range(_TRIES - 1):
        with suppress(httpx2.TransportError):  # each try keeps the files that came whole
            return Path(download())
    return Path(download())


def _in_hub_cache(name: str, revision: str) -> Path:
    """Where the revision lies or would lie, by the layout that the hub's library documents."""
    from huggingface_hub.constants import HF_HUB_CACHE

    model = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    branch = model / "refs" / revision
    return model / "snapshots" / (branch.read_text(encoding="utf-8") if branch.is_file() else revision)


def _seal(folder: Path) -> Path:
    """Exists once that library has found these very files whole. Importing it takes longer than reading a video."""
    files = sorted(ascii(file) for file in folder.rglob("*") if file.is_file())
    return machine_cache() / f"whole-{digest(files)}"


def fetch(name: str, revision: str = "main", by_choice: bool = True) -> Snapshot:
    """A model's files. The hub is asked only for a model that is not yet whole on this machine.

    Unless it is used `by_choice`, params.yaml does not name it, and no remedy lies there.
    """
    if (folder := Path(name)).is_dir():
        if not _has_weights(folder):
            raise ScriptgraphError(f"{name}: no model.safetensors in this folder. Name a saved model.")
        files = sorted({file for pattern in _FILES for file in folder.rglob(pattern)})
        return Snapshot(name, digest_files(*files), folder)
    with suppress(OSError):  # a seal only saves time, so a cache that cannot be used is no fault
        folder = _in_hub_cache(name, revision)
        if _seal(folder).exists():
            return Snapshot(name, folder.name, folder)

    import httpx2
    from huggingface_hub import errors

    remedy = f"Run `hf download {name}` while online, or name a local folder in params.yaml."
    if not by_choice:
        remedy = f"Run `hf download {name} --revision {revision}` while online."
    try:
        folder = _download(name, revision)
    except errors.GatedRepoError as error:
        raise ScriptgraphError(
            f"The model {name} is gated. Accept its terms at huggingface.co, then run `hf auth login`."
        ) from error
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        check = "Check params.yaml." if by_choice else remedy
        raise ScriptgraphError(f"There is no model {name} at revision {revision}. {check}") from error
    except (OSError, httpx2.HTTPError) as error:
        raise PassingFault(
            f"The model {name} is not whole on this machine and could not be fetched. {remedy}"
        ) from error
    if not _has_weights(folder):
        raise ScriptgraphError(f"The model {name} has no safetensors weights. Name another in params.yaml.")
    with suppress(OSError):
        machine_cache().mkdir(parents=True, exist_ok=True)
        _seal(folder).touch()
    return Snapshot(name, folder.name, folder)


def prepare_transformers() -> None:
    os.environ.setdefault("USE_HUB_KERNELS", "NO")  # on a GPU it would ask the hub for kernels, which fails offline
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def converted(name: str, key: str, convert: Callable[[Path], None]) -> Path:
    """The folder that `convert` writes of a model, once on each machine. Those long unused make way for it."""
    folder = machine_cache() / key
    if folder.exists():
        with suppress(OSError):
            os.utime(folder)
        return folder
    from filelock import FileLock

    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            log.info("Converting %s for this machine. It is done once, and may take a minute.", name)
            for other in machine_cache().glob("*-*/"):
                if time.time() - other.stat().st_mtime > _UNUSED_SECONDS:
                    remove(other)
            with replacing(folder) as scratch:
                convert(scratch)
    return folder
