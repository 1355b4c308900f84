"""What is heard, denied and passed over. The narration is synthetic, and is not among the reader's lessons."""

import numpy as np
import pytest
from helpers import records, scriptgraph, vtt, write
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from test_alignment import video

from scriptgraph.errors import ScriptgraphError
from scriptgraph.grounding.narration import ground_task
from scriptgraph.grounding.trainees import SURE_CHANCE, hear_trainees
from scriptgraph.networks.heads import linear
from scriptgraph.reader.backend import logits
from scriptgraph.reader.interface import Situation, Voice
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.pairs import BASE, REVISION, SAYS, WEIGHTS, PairTokenizer
from scriptgraph.reader.passages import sentence
from scriptgraph.reader.remarks import steps_done
from scriptgraph.reader.shortlist import shortlist
from scriptgraph.reader.step_names import find_path, find_step
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.records import Denial, Grounding, Library, Mention, Step
from scriptgraph.storage.hub import fetch
from scriptgraph.workspace.evidence import Claim, claims
from scriptgraph.workspace.tables import read_table, write_table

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
        "there is no need to put bleach in this one",
        "next you pour the bleach in / but I'm not going to bother with that",
    ],
)
def test_a_denial_is_kept_with_its_words_and_is_neither_heard_nor_inferred(ground, words):
    found = ground(WASHER, "first unplug the washer from the wall", words, "now run it on a hot cycle")
    assert (found.path, [denial.step for denial in found.denials]) == ((0, 5), [3])
    assert words.replace(" / ", " ") in found.denials[0].text
    assert 3 not in [mention.step for mention in found.mentions]


def test_a_reminder_is_no_denial(ground):
    found = ground(WASHER, "first unplug the washer from the wall", "and don't forget to pour the bleach in")
    assert (found.path, found.denials) == ((0, 3), ())


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        (WASHER[1::3], ["now go ahead and disconnect the hose", "then we can reconnect the hose"]),
        (WASHER[1::3], ["now pull the hose off the back", "and then the hose goes back on"]),
        (["Open the valve", "Close the valve"], ["so now we open up this valve", "and then shut the valve again"]),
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
        ("now take your spoon and give it a good spin", {3}),
        ("so now that this is hot I am going to add / all of our stock to the pot just like so", {2}),
        pytest.param(
            "fry the garlic then add the stock and season with salt",
            {1, 2, 4},
            marks=pytest.mark.xfail(strict=True, reason="with no full stop after the chat, the dog fries the garlic"),
        ),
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


@pytest.mark.slow
def test_the_converted_network_and_a_padded_batch_give_what_transformers_gives():
    import torch

    from scriptgraph.reader.network import Network

    base = fetch(BASE, REVISION).folder
    pairs = [("now we chop the onions", step) for step in SOUP] + [("chop " * 72, "and stir " * 24)]
    network = Network(base, WEIGHTS)
    rows = [PairTokenizer(base)(*pair, Voice.TRAINEE)[0] for pair in pairs]
    expected = np.concatenate([network.model(torch.tensor([ids])).logits for ids in rows])
    np.testing.assert_allclose(logits(pairs, Voice.TRAINEE, False, WEIGHTS), expected, atol=2e-3)
    np.testing.assert_allclose(network.predict(rows), expected, atol=2e-3)  # which is what a GPU runs


SHED = ["Switch off the power", "Feed the hens", "Set the timer to 20 minutes", "Put the guard back on"]
REPORTS = [
    (0, "I cut the power at the breaker."),
    (1, "The chickens have had their grain."),
    (2, "Timer's set for twenty minutes."),
    (3, "The guard is back in place."),
]
NEAR_MISSES = [
    (0, "I switched the power on."),
    (0, "I should have switched off the power."),
    (1, "I had a coffee."),
    (1, "My neighbour feeds the hens."),
    (2, "I set the timer to 5 minutes."),
    (3, "I'll put the guard back on tomorrow."),
    (3, "I took the guard off."),
]


@pytest.fixture
def audit(encoder, reader, params):
    def audit(steps, *lines):
        library = Library("", tuple(map(Step, steps)))
        return next(hear_trainees([video("a", lines)], library, Listener(encoder, reader, None, params)))

    return audit


@pytest.mark.parametrize(("step", "words"), REPORTS + NEAR_MISSES)
def test_an_audit_and_the_tracker_agree_on_what_does_a_step(audit, reader, step, words):
    expected = [step] if (step, words) in REPORTS else []
    meaning = reader.understand(words, "", SHED, Situation(offered=[step]))
    assert list(audit(SHED, "Right, here we go.", words, "Lovely weather today.").path) == expected
    assert steps_done(meaning)[0] == expected
    assert meaning.act != "done" or meaning.is_named  # or the tracker would take it for the step that it offered


def test_who_speaks_decides_whether_an_instruction_does_a_step(reader):
    says = {voice: reader.against("now I'm going to feed the hens", SHED[1:2], voice)[0, SAYS] for voice in Voice}
    assert says[Voice.NARRATOR] > 0.5 > says[Voice.FOLLOWER]


def test_an_audit_tells_a_step_left_out_from_one_done_wrongly(audit):
    found = audit(SHED, "I forgot to feed the hens. I set the timer to 5 minutes.")
    sure = [(one.step, one.text, bool(one.reason)) for one in found.denials if one.chance >= SURE_CHANCE]
    assert sure == [(1, "I forgot to feed the hens.", False), (2, "I set the timer to 5 minutes.", True)]


@pytest.mark.parametrize(("then", "path"), [("Actually, no, I'll skip that.", ()), ("I didn't sleep well.", (1,))])
def test_the_next_sentence_may_take_a_step_back(audit, then, path):
    assert audit(SHED, f"Now I feed the hens. {then}").path == path


def test_doing_a_step_does_not_deny_its_opposite(audit):
    found = audit(["Unplug the mixer", "Plug the mixer in"], "I unplug the mixer.", "Now I plug the mixer back in.")
    assert found.path == (0, 1)
    assert [one for one in found.denials if one.chance >= SURE_CHANCE] == []


@pytest.mark.parametrize(
    ("texts", "at", "expected"),
    [
        (["One.", "Two and", "three.", "Four."], 2, "Two and three."),
        (["One.", "Two.", "Three."], 1, "Two."),
        (["a", "", "b", "c"], 2, "b c"),
        (list("abcdefghi"), 4, "d e f"),
    ],
)
def test_a_sentence_ends_at_a_full_stop_or_a_silence_and_is_else_the_quote(texts, at, expected):
    assert sentence(texts, at) == expected


def test_a_report_in_the_steps_own_words_is_marked(reader):
    steps = ["Choose a slightly larger pot", "Take the plant out of its old pot", "Water the plant"]
    assert steps_done(reader.understand("I chose a slightly larger pot", "", steps, Situation())) == ([0], [])


@pytest.mark.parametrize("find", [find_step, find_path])
def test_a_name_longer_than_any_step_is_refused_unread(find, monkeypatch):
    monkeypatch.delattr(TrainedReader, "logits")
    with pytest.raises(ScriptgraphError, match="at most 2,000 characters"):
        find("stir it " * 12_500, SOUP)


def test_a_feature_without_a_weight_is_an_error():
    with pytest.raises(KeyError, match="unknown"):
        linear({"known": 1.0}, {"known": np.ones(1), "unknown": np.ones(1)})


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
    write_table(tmp_path / "evidence", Claim, (claim for one in videos for claim in claims(one, SOUP)))
    assert list(read_table(tmp_path / "evidence", Claim)) == [
        Claim("Soup", "narrated", 1, 0, 4, 0.9, "heard", "stir it", 0.7, SOUP[1]),
        Claim("Soup", "narrated", 0, 5, 9, 0.1, "inferred", "", 0.4, SOUP[0]),
        Claim("Soup", "narrated", 2, 11, 14, 0.8, "denied", "no salt", None, SOUP[2]),
        Claim("Stew", "narrated", 1, None, None, None, "heard", "stir it", 0.7, SOUP[1]),
        Claim("Soup", "labelled", 3, 1, 2, None, "labelled", "serve", 1, SOUP[3]),
    ]
