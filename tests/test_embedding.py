import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from helpers import dvc, graphs, sample_speech, scriptgraph, wait_for, write
from hypothesis import given
from hypothesis import strategies as st

from scriptgraph.compute import in_shares, open_executor
from scriptgraph.errors import PassingFault
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import edit_params
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.hub import fetch


def test_vectors_agree_with_sentence_transformers(encoder, params):
    from sentence_transformers import SentenceTransformer

    texts = sample_speech(0)
    true = SentenceTransformer(str(fetch(params.encoder.model).folder)).encode(texts)
    assert (encoder(texts) * true).sum(axis=1).min() > 0.999
    assert (encoder.videos([texts])[0] * true).sum(axis=1).min() > 0.95


def test_a_videos_vectors_are_the_same_whatever_videos_come_with_it(encoder):
    videos = [sample_speech(0), ["stir"], sample_speech(1)]
    for texts, vectors in zip(videos, encoder.videos(videos), strict=True):
        np.testing.assert_array_equal(vectors, encoder.videos([texts])[0])


def test_a_texts_vector_is_the_same_whatever_texts_come_with_it(encoder):
    texts = [f"{verb} the bowl {times} times" for verb in ("stir", "turn", "shake", "wash") for times in range(40)]
    np.testing.assert_array_equal(encoder(texts), [encoder([text])[0] for text in texts])


@given(st.lists(st.integers(), max_size=200), st.integers(1, 40))
def test_shares_hold_every_item_in_order_and_a_small_job_has_several(items, most):
    shares = in_shares(items, most)
    assert [item for share in shares for item in share] == items
    assert all(0 < len(share) <= most for share in shares)
    assert len(shares) >= min(len(items), 2)


@pytest.mark.slow
def test_only_new_text_is_embedded_until_the_encoder_changes(tmp_path, params, embedded):
    def new(texts, **changes):
        embedded.clear()
        encoder = Encoder(params.encoder.model_copy(update=changes), Cache(tmp_path / "cache"))
        encoder.videos(texts)
        return len(embedded)

    assert new([["a", "b"]]) == 2
    assert new([["c"], ["a", "b"]]) == 1
    assert new([["c"]], int8=False) == 1
    assert new([["c"]], model=str(shutil.copytree(fetch(params.encoder.model).folder, tmp_path / "other"))) == 1


@pytest.mark.parametrize("kept_bytes", [0, 50, 5000, 20_000])
def test_a_truncated_shard_loses_only_its_own_entries(tmp_path, kept_bytes):
    cache, entries = (
        Cache(tmp_path),
        {f"{shard}{number}": bytes([number]) * 3000 for shard in "ab" for number in range(20)},
    )
    cache.put(entries)
    os.truncate(tmp_path / "a.sqlite", kept_bytes)
    found = cache.get(entries)
    assert found.items() < entries.items()
    assert sum(key[0] == "b" for key in found) == 20
    cache.put(entries)
    assert cache.get(entries) == entries


def test_threads_that_meet_a_damaged_shard_together_lose_nothing_new(tmp_path):
    (tmp_path / "a.sqlite").write_bytes(b"not a database" * 500)
    cache, entries = Cache(tmp_path), {f"a{number}": b"1" for number in range(40)}
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda key: cache.put({key: entries[key]}), entries))
    assert cache.get(entries) == entries


def test_pruning_keeps_what_was_used_lately(tmp_path):
    cache = Cache(tmp_path)
    cache.put({"a": b"1"})
    assert (cache.prune(1), cache.prune(0), cache.get(["a"])) == (0, 1, {})


def test_a_missing_model_is_named_with_the_remedy(tmp_path):
    files = write(tmp_path / "steps.txt", "Boil"), write(tmp_path / "a.csv", "start,end,text\n1,2,boil")
    done = scriptgraph(
        "ground",
        "--steps",
        *files,
        env={"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        code=75,
    )
    assert "hf download sentence-transformers/all-MiniLM-L6-v2" in done.stderr


@pytest.fixture
def cluster():
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": quiet}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster:
        yield cluster


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(cluster, workspace, built, params, encoder):
    videos = [sample_speech(number) for number in range(24)]
    with (
        Client(cluster) as client,
        open_executor(cluster.scheduler_address) as executor,
        ThreadPoolExecutor() as thread,
    ):
        worker, victim = next(iter(client.run(os.getpid).items()))
        work = thread.submit(Encoder(params.encoder, None, executor).videos, videos)
        wait_for(lambda: client.processing()[worker])
        os.kill(victim, signal.SIGKILL)
        np.testing.assert_array_equal(np.concatenate(work.result()), np.concatenate(encoder.videos(videos)))

    edit_params(workspace / "params.yaml", {"cluster.scheduler": cluster.scheduler_address})
    shutil.rmtree(workspace / ".scriptgraph/cache")
    done = dvc(workspace, "repro", "--force", "--downstream", "ground")
    assert done.stderr.count("Inducing") == 3
    assert {"ground_task", "logits"} <= set(cluster.scheduler.task_prefixes)
    assert graphs(workspace) == graphs(built)


@pytest.mark.parametrize("kind", ["half precision", "prompt and fewer dimensions", "static", "prefix"])
@pytest.mark.slow
def test_any_encoder_gives_the_vectors_of_sentence_transformers(tmp_path, params, kind, monkeypatch):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    options = {"prompts": {"ask": "a question: "}, "default_prompt_name": "ask", "truncate_dim": 64}
    model = SentenceTransformer(str(fetch(params.encoder.model).folder), **(options if "prompt" in kind else {}))
    model[0].auto_model.encoder.layer = model[0].auto_model.encoder.layer[:1]  # quick to convert
    model[0].auto_model.config.num_hidden_layers = 1
    if kind == "static":
        model = SentenceTransformer(modules=[StaticEmbedding(model.tokenizer, embedding_dim=16)])
    (model.bfloat16() if kind == "half precision" else model).save(str(folder := tmp_path / "model"))
    texts, prefix = sample_speech(0)[:5], "query: " if kind == "prefix" else None
    true = SentenceTransformer(str(folder)).encode(texts, prompt=prefix, normalize_embeddings=True)
    ours = Encoder(params.encoder.model_copy(update={"model": str(folder), "prefix": prefix}))(texts)
    assert (ours * true).sum(axis=1).min() > 0.995


def test_cached_vectors_are_keyed_on_the_back_end(tmp_path, params, monkeypatch, embedded):
    Encoder(params.encoder, Cache(tmp_path))(["a"])
    monkeypatch.setattr("scriptgraph.networks.backends.version", lambda library: "another")
    Encoder(params.encoder, Cache(tmp_path))(["a"])
    assert embedded == ["a", "a"]


def test_losing_the_scheduler_is_a_passing_fault():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=0, processes=True, **options) as cluster,
        pytest.raises(PassingFault, match="was lost"),
        open_executor(cluster.scheduler_address) as executor,
    ):
        waiting = executor.submit(abs, 1)
        cluster.close()
        waiting.result(120)
