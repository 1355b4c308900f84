"""What is heard, denied and passed over. The narration is synthetic, and is not among the reader's lessons."""

import numpy as np
import pytest
from helpers import records, scriptgraph, vtt, write
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from test_alignment import video

from scriptgraph.grounding.narration import ground_task
from scriptgraph.reader.pairs import BASE, REVISION, SAYS, WEIGHTS, PairTokenizer, Voice
from scriptgraph.reader.shortlist import shortlist
from scriptgraph.reader.trained import logits
from scriptgraph.records import Denial, Grounding, Mention
from scriptgraph.storage.hub import fetch
from scriptgraph.workspace.evidence import read_groundings, write_groundings

WASHER = [
    "Unplug the washer",
    "Disconnect the hose",
    "Scrub the drain channel",
    "Pour the bleach in",
    "Reconnect the hose",
    "Run a hot cycle",
]
SOUP = ["Chop the onions", "Fry the garlic", "Add the stock", "Stir", "Season with salt", "Serve in bowls"]
IDLE = ("it has been raining here for the whole of the week", "sorry about all of that noise it is only my dog")


def missed(*values):
    """A fault that the reader's card lists. The test fails once it is mended, so that the card is kept true."""
    return pytest.param(*values, marks=pytest.mark.xfail(strict=True, reason="the reader is too unsure of it"))


def amid_chat(told):
    return [*IDLE, *(line for one in told for line in (*one.split(" / "), *IDLE))]


@pytest.fixture
def ground(read, params):
    """One video alone, with idle talk between the things told. A slash parts two cues."""
    return lambda steps, *told: ground_task(*read(steps, [video("a", amid_chat(told))]), params.narration).videos[0]


@pytest.mark.parametrize(
    "words",
    [
        "Never pour the bleach in",
        "whatever you do don't pour any bleach in there",
        "some people pour bleach in but I skip that part",
        missed("there is no need to put bleach in this one"),
    ],
)
def test_a_denial_is_kept_with_its_words_and_is_neither_heard_nor_inferred(ground, words):
    found = ground(WASHER, "first unplug the washer from the wall", words, "now run it on a hot cycle")
    assert (found.path, [denial.step for denial in found.denials]) == ((0, 5), [3])
    assert words in found.denials[0].text
    assert 3 not in [mention.step for mention in found.mentions]


def test_a_reminder_is_no_denial(ground):
    found = ground(WASHER, "first unplug the washer from the wall", "and don't forget to pour the bleach in")
    assert (found.path, found.denials) == ((0, 3), ())


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        (WASHER[1::3], ["now go ahead and disconnect the hose", "then we can reconnect the hose"]),
        (WASHER[1::3], ["now pull the hose off the back", "and then the hose goes back on"]),
        missed(
            ["Open the valve", "Close the valve"], ["so now we open up this valve", "and then shut the valve again"]
        ),
        (["Loosen the clamp", "Tighten the clamp"], ["you want to loosen this clamp", "now tighten that clamp up"]),
    ],
)
def test_opposites_are_told_apart_by_their_words_and_not_by_the_list(ground, steps, told):
    assert [ground(steps, words).path for words in told] == [(0,), (1,)]
    assert ground(steps, *told[::-1]).path == (1, 0)


def test_a_drains_channel_is_not_youtubes(ground):
    assert ground(WASHER, "now scrub out the drain channel with a brush").path == (2,)
    assert ground(WASHER, "please subscribe to my channel for more videos").path == ()


@pytest.mark.parametrize(
    ("told", "path"),
    [
        ("now I'm going to dice up both of the onions", {0}),
        missed("now take your spoon and give it a good spin", {3}),
        ("so now that this is hot I am going to add / all of our stock to the pot just like so", {2}),
        ("fry the garlic then add the stock and season with salt", {1, 2, 4}),
        ("for this recipe you will need onions garlic stock and salt", set()),
        ("my grandmother used to grow her own onions and garlic", set()),
    ],
)
def test_what_counts_as_saying_a_step(ground, told, path):
    assert set(ground(SOUP, told).path) == path


def test_a_preview_is_not_where_the_step_is_heard(ground):
    preview, deed = "later in this video I'll show you how to scrub the drain channel", "now scrub the drain channel"
    found = ground(WASHER, preview, "first unplug the washer from the wall", deed)
    assert found.path == (0, 2)


def test_ground_prints_denials_apart_from_the_path(tmp_path):
    steps = write(tmp_path / "steps.txt", "\n".join(WASHER))
    told = ["First unplug the washer.", "Never pour the bleach in.", "Scrub the drain channel.", "Run a hot cycle."]
    (found,) = records(scriptgraph("ground", "--steps", steps, write(tmp_path / "a.vtt", vtt(told))))
    assert [mention["step"] for mention in found["path"] if mention["heard"]] == [0, 2, 5]
    assert [(denial["step"], denial["start"]) for denial in found["denied"]] == [(3, 5)]


@pytest.mark.parametrize(
    ("words", "steps", "meant"),
    [("give it a good spin", SOUP, 3), ("and then shut the valve again", ["Open the valve", "Close the valve"], 1)],
)
def test_a_distant_paraphrase_is_likeliest_for_its_own_step(reader, words, steps, meant):
    assert reader.against(words, steps, Voice.NARRATOR)[:, SAYS].argmax() == meant


def test_the_end_of_a_long_text_is_read(reader, params):
    words = " ".join(IDLE * 20) + " and now we chop the onions"
    assert np.flatnonzero(reader.against(words, SOUP, Voice.NARRATOR)[:, SAYS] > params.narration.heard).tolist() == [0]


def test_the_converted_network_gives_what_transformers_gives():
    import torch

    from scriptgraph.reader.network import Network

    base, pairs = fetch(BASE, REVISION).folder, [("now we chop the onions", step) for step in SOUP]
    network, expected = Network(base, WEIGHTS).requires_grad_(False), []
    for pair in pairs:
        ids, sides = torch.tensor(PairTokenizer(base)(*pair, Voice.NARRATOR)).unbind(1)
        expected.append(network.output(network.bert(ids, token_type_ids=sides).last_hidden_state[0, 0]))
    np.testing.assert_allclose(logits(pairs, Voice.NARRATOR, int8=False), np.stack(expected), atol=1e-3)


@given(arrays(float, st.tuples(st.integers(1, 30), st.just(3)), elements=st.floats(-4, 4)), st.data())
def test_each_steps_best_spoken_passage_is_read_and_no_silence(skimmed, data):
    spoken = data.draw(arrays(bool, (len(skimmed), 1)).filter(np.any))
    chosen = shortlist(skimmed, spoken)
    assert not (chosen & ~spoken).any()
    assert chosen[np.where(spoken, skimmed, -9).argmax(axis=0), range(3)].all()


def test_a_faint_passage_is_read_only_if_its_step_has_no_better():
    skimmed = np.array([[-4, -9, -9], [-2, -9, -4], [-2.5, -9, -2]]).T
    assert np.argwhere(shortlist(skimmed, np.ones((3, 1), bool))).tolist() == [[0, 0], [0, 1], [0, 2], [2, 2]]


def test_the_evidence_table_holds_all_that_was_grounded(tmp_path):
    mentions = (Mention(1, 0, 4, 0.7, "stir it", chance=0.9), Mention(0, 5, 9, 0.4, "", heard=False, chance=0.1))
    videos = [
        Grounding("Soup", "narrated", mentions, denials=(Denial(2, 11, 14, 0.8, "no salt"),)),
        Grounding("Stew", "narrated", (Mention(1, 0, 0, 0.7, "stir it"),), timed=False),
        Grounding("Soup", "labelled", (Mention(3, 1, 2, 1, "serve"),), labelled=True),
        Grounding("Soup", "silent", dropped="no speech"),
    ]
    write_groundings(tmp_path, videos)
    assert read_groundings(tmp_path) == videos
