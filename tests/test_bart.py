"""The packed network against transformers' own forward pass, and decoding under constraints."""

from itertools import permutations

import numpy as np
import pytest
import torch

from scriptgraph.prediction.bart import scorer as scorer_module
from scriptgraph.prediction.bart.epochs import scheduled
from scriptgraph.prediction.bart.network import Network
from scriptgraph.prediction.bart.prefix_trees import losses, pack
from scriptgraph.prediction.bart.scorer import Bart
from scriptgraph.prediction.search import beam_search, sample_paths
from scriptgraph.records import PathSet

# One step's text begins another's, one holds the separator, and two differ only in what is normalised away.
STEPS = ("add salt", "add salt and stir", "flip <-> 翻面", "Add salt!")
PATHS = [(0, 1, 2), (0, 1), (0, 2, 3, 1), (3,), (0, 1)]
SPELLINGS = [("text", "vocabulary"), ("text", "allowed"), ("marker", "allowed"), ("pointer", "allowed")]


def network_of(folder, params, spelling, normalise):
    changes = {"spelling": spelling, "normalise": normalise, "frozen": [], "mixed_precision": False, "dropout": 0.0}
    return Network(folder, params.train.bart.model_copy(update=changes))


def plain_loss(network, library, path):
    """One path in one row, through the library's own causal decoder."""
    source, written = network.tensor([library.source]), library.write(path)
    encoded = network.bart.model.encoder(source)
    symbols = network.symbols(library, encoded[0][0])
    hidden = network.bart.model(encoder_outputs=encoded, decoder_inputs_embeds=symbols[list(written)][None])[0][0, 1:]
    targets = [*written[2:], 0]
    if network.recipe.normalise == "vocabulary":
        tokens = network.tensor([library.tokens[symbol] for symbol in targets])
        return torch.nn.functional.cross_entropy(network.bart.lm_head(hidden), tokens, reduction="sum")
    allowed = []
    for cut, step in enumerate((*path, None)):
        unused = [word for other, word in enumerate(library.words) if other not in path[:cut]] + [(0,)]
        word = (0,) if step is None else library.words[step]
        allowed += [{rival[at] for rival in unused if rival[:at] == word[:at]} for at in range(len(word))]
    mask = network.tensor([[symbol in row for symbol in range(len(symbols))] for row in allowed])
    return -network.log_probabilities(hidden, symbols, mask)[range(len(targets)), targets].sum()


def gradient(network, loss):
    parts = torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


@pytest.mark.parametrize(
    ("real", "spelling", "normalise"), [(True, *SPELLINGS[0]), *((False, *one) for one in SPELLINGS)]
)
def test_packed_and_plain_training_give_the_same_loss_and_gradients(
    real_bart, small_bart, params, real, spelling, normalise
):
    network = network_of(real_bart if real else small_bart, params, spelling, normalise)
    libraries = network.speller.spell(STEPS, [2, 0, 3, 1]), network.speller.spell(STEPS[:2], [0, 1])
    batch = [(libraries[0], PATHS), (libraries[1], [(1, 0)])]  # of two sizes, so that one is padded
    packed = losses(network, [pack(library, paths, normalise == "vocabulary") for library, paths in batch])[0]
    plain = sum(plain_loss(network, library, path) for library, paths in batch for path in paths)
    assert packed.item() == pytest.approx(plain.item(), rel=1e-4)
    expected = gradient(network, plain)
    assert (gradient(network, packed) - expected).norm() < 1e-3 * expected.norm()


def test_the_path_loss_is_infonce_on_mean_pooled_states(small_bart, params):
    network = network_of(small_bart, params, "text", "allowed")
    library, paths = network.speller.spell(STEPS, range(4)), [(0, 1), (0, 2), (3, 1), (1, 0)]
    rows = ([library.tokens[symbol] for symbol in library.write(path)] for path in paths)
    states = [
        network.bart.model(network.tensor([library.source]), decoder_input_ids=network.tensor([row]))[0] for row in rows
    ]
    anchor, *others = (state[0].mean(0) for state in states)
    expected = -(torch.cosine_similarity(anchor, torch.stack(others)) / network.recipe.temperature).log_softmax(0)[0]
    found = losses(network, [pack(library, paths[:1], False, paths[1:2], paths[2:])])[1]
    assert found.item() == pytest.approx(expected.item(), rel=1e-3)


@pytest.mark.parametrize(("spelling", "normalise"), SPELLINGS)
def test_a_wide_beam_finds_what_exhaustive_search_finds(small_bart, params, spelling, normalise):
    network = network_of(small_bart, params, spelling, normalise)
    scorer = Bart(network).scorer(PathSet("Task", STEPS))
    every = [path for length in range(1, 5) for path in permutations(range(4), length)]
    with torch.no_grad():
        exact = {path: -plain_loss(network, scorer.library, path).item() for path in every}
    (found,) = beam_search(scorer, [()], len(every))
    assert sorted(path for _, path in found) == sorted(every)
    np.testing.assert_allclose([score for score, _ in found], [exact[path] for _, path in found], atol=2e-3)
    assert [path for _, path in beam_search(scorer, [()], 24)[0][:5]] == sorted(every, key=exact.get, reverse=True)[:5]


def test_many_long_paths_are_drawn_without_computing_their_beginnings_again(small_bart, params):
    network, size, computed = network_of(small_bart, params, "pointer", "allowed"), 80, []
    network.bart.model.decoder.layers[0].final_layer_norm.register_forward_hook(
        lambda _, inputs, __: computed.append(inputs[0].shape[-2])
    )
    scorer = Bart(network).scorer(PathSet("Long", tuple(f"part {number}" for number in range(size))))

    def to_the_last_step(prefixes):
        scores = scorer(prefixes)
        scores[[len(prefix) < size for prefix in prefixes], -1] = -np.inf
        return scores

    drawn = sample_paths(to_the_last_step, 400)
    beginnings = {path[:length] for path in drawn for length in range(size)}  # a whole path leaves no choice
    assert scorer_module._NODES_KEPT < len(beginnings) == sum(computed) - 1  # the empty one is two symbols long


@pytest.mark.parametrize(("spelling", "normalise"), SPELLINGS)
def test_forgetting_nodes_and_attending_in_groups_change_no_score(small_bart, params, monkeypatch, spelling, normalise):
    model, task = Bart(network_of(small_bart, params, spelling, normalise)), PathSet("Task", STEPS)
    rounds = [list(permutations(range(4), length))[first::2] for length in (1, 3, 2) for first in (0, 1)]
    expected = [model.scorer(task)(prefixes) for prefixes in rounds]
    monkeypatch.setattr(scorer_module, "_NODES_KEPT", 3)
    monkeypatch.setattr(scorer_module, "_KEYS_AT_ONCE", 10)
    scorer = model.scorer(task)
    np.testing.assert_allclose(np.concatenate(list(map(scorer, rounds))), np.concatenate(expected), atol=1e-4)


@pytest.mark.parametrize("width", [1, 3, 10])
def test_bounds_spare_a_beam_search_work_and_change_no_path(small_bart, params, width):
    model = Bart(network_of(small_bart, params, "text", "vocabulary"))
    task = PathSet("Task", (*STEPS, "stir the rice", "stir it well", "serve the rice hot", "wash up"))
    bounding, whole, prefixes = model.scorer(task), model.scorer(task), [(), (4,), (1, 0)]
    for found, expected in zip(beam_search(bounding, prefixes, width), beam_search(whole.__call__, prefixes, width)):
        assert [path for _, path in found] == [path for _, path in expected]
        np.testing.assert_allclose([score for score, _ in found], [score for score, _ in expected], atol=1e-3)
    assert len(bounding._tree) < len(whole._tree)


def test_a_library_too_long_for_the_model_is_cut_by_support_and_reported(small_bart, params, caplog):
    steps = tuple(f"turn the small knob number {number} to the left" for number in range(200))
    scores = Bart(network_of(small_bart, params, "pointer", "allowed")).scorer(PathSet("Long", steps, ((199, 198),)))(
        [(199,)]
    )[0]
    assert "least used steps" in caplog.text
    assert scores[199] == -np.inf < scores[197] < scores[198]


@pytest.mark.parametrize(("updates", "warmup", "peak"), [(1650, 1000, 1000), (100, 1000, 66), (10, 0, 0), (1, 20, 0)])
def test_every_run_reaches_its_learning_rate_however_short(updates, warmup, peak):
    rates = [scheduled(update, updates, warmup) for update in range(updates)]
    assert (max(rates), rates.index(1)) == (1, peak)
    assert min(rates) > 0
