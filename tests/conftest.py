import os
import shutil

import pytest
from filelock import FileLock
from helpers import commit, dvc, scriptgraph
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from scriptgraph.grounding.narration import listen
from scriptgraph.networks.backends import embed
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import load_params
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.shortlist import embed_steps
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.steps.library import library_of_steps
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.hub import fetch

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"built", "real_bart"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def params():
    return load_params()


@pytest.fixture(scope="session")
def encoder(params):
    return Encoder(params.encoder)


@pytest.fixture(scope="session")
def reader(tmp_path_factory):
    return TrainedReader(cache=Cache(tmp_path_factory.mktemp("readings")))


@pytest.fixture(scope="session")
def read(encoder, reader, params):
    """A list of steps, and the videos as they are read against it."""

    def read(texts, videos):
        steps = embed_steps(library_of_steps("", texts, params.library), encoder)
        listener, pinned = Listener(encoder, reader, None, params), {one.video_id for one in videos}
        return steps, listen(videos, steps, listener, pinned)[0]

    return read


@pytest.fixture(scope="session")
def real_bart():
    return fetch("facebook/bart-base", "aadd2ab0ae0c8268c7c9693540e9904811f36177").folder


@pytest.fixture(scope="session")
def small_bart(tmp_path_factory, real_bart):
    """BART's architecture and tokenizer, with a few random weights."""
    import torch
    from transformers import BartConfig, BartForConditionalGeneration

    folder = tmp_path_factory.mktemp("bart")
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    halves = {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()}
    torch.manual_seed(0)
    BartForConditionalGeneration(BartConfig(d_model=32, init_std=0.2, **halves)).save_pretrained(folder)
    shutil.copyfile(real_bart / "tokenizer.json", folder / "tokenizer.json")
    return folder


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The sample, reproduced and committed. Tests that change it take `workspace`."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root  # the workers share one
    folder = root / "my workspace"
    with FileLock(root / "built.lock"):
        if not folder.exists():
            scriptgraph("init", folder, "--model", "markov")
            dvc(folder, "repro")
            commit(folder)
    return folder


@pytest.fixture
def workspace(built, tmp_path):
    return shutil.copytree(built, tmp_path / "my workspace", symlinks=True)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the encoder's network from now on."""
    texts = []

    def counting(params, shard):
        texts.extend(shard)
        return embed(params, shard)

    monkeypatch.setattr("scriptgraph.networks.encoder.embed", counting)
    return texts
