import pytest

from scriptgraph.corrections.overrides import Choice
from scriptgraph.procedure.support import dropped_steps
from scriptgraph.records import Article, Grounding, Mention, Task
from scriptgraph.steps.article_choice import TitleIndex, choose_articles
from scriptgraph.steps.library import library_of_articles, library_of_procedures
from scriptgraph.steps.wordings import simplify
from scriptgraph.storage.hub import fetch
from scriptgraph.text.instructions import keeps_meaning
from scriptgraph.text.titles import slugs

TITLES = [
    "How to Make a Paper Bag",
    "How to Make Tea1",
    "How to Make Tea2",
    "How to Make Iced Tea",
    "How to Take Vitamin B12",
    "How to Take Vitamin B6",
]


@pytest.fixture
def build(encoder, params):
    def build(task, *lists):
        articles = [Article(f"{task} {number}", "", tuple(steps)) for number, steps in enumerate(lists)]
        return library_of_articles(task, articles, {}, encoder, params.library)

    return build


@pytest.mark.parametrize(
    ("task", "choice", "kept"),
    [
        ("Make a Paper Hat", Choice(), []),
        ("make tea", Choice(), TITLES[1:3]),
        ("Take Vitamin B12", Choice(), [TITLES[4]]),
        ("Make Tea", Choice(pin=["Make Iced Tea"], exclude=["Make Tea"]), [TITLES[3]]),
    ],
)
def test_a_task_gets_its_own_articles(encoder, params, task, choice, kept):
    candidates = choose_articles(Task(task), TitleIndex(TITLES), encoder, params.library, choice)
    assert [candidate.title for candidate in candidates if not candidate.dropped] == kept


def test_paraphrases_merge_under_the_clearest_wording_which_keeps_its_place(build):
    library = build(
        "Bake", ["Preheat your oven to a high heat.", "Sift flour."], ["Wash up.", "2. Preheat the oven (gas)."]
    )
    assert library.texts == ("Preheat the oven", "Sift flour", "Wash up")
    assert (library.steps[0].article, library.steps[0].place) == ("Bake 1", 2)


@pytest.mark.parametrize(
    "pair",
    [
        ("Cool the eggs", "Cook the eggs"),
        ("Raise the car jack", "Lower the car jack"),
        ("Steam the milk", "Pour the steamed milk over the espresso"),
        ("Add the salt", "Add the sugar"),
        ("Prepare pots for your rose cutting", "Prepare your rose cutting by removing leaves"),
    ],
)
def test_different_steps_stay_apart(build, pair):
    assert build("Grow a Rose Cutting", *([step] for step in pair)).texts == pair


def test_a_step_said_again_with_more_detail_begins_another_method(build):
    first = ["Remove excess leaves.", "Dip it in hormone.", "Stick it in a pot.", "Wait for roots."]
    library = build("Grow a Rose", [*first, "Prepare your rose by removing excess leaves.", "Stand it in a vase."])
    assert library.methods == ((0, 1, 2, 3), (0, 4))


def test_warnings_become_notes(build):
    library = build("Fry", ["Heat the oil.", "Never add water to hot oil.", "Finished."])
    assert (library.texts, library.notes) == (("Heat the oil",), ("Never add water to hot oil",))


def test_alternative_methods_are_no_sequence(build):
    library = build("Clean a Sink", ["Use baking soda.", "Use a steamer.", "Try a wire brush.", "Rinse well."])
    assert library.methods == ((0, 3), (1, 3), (2, 3))
    assert build("Clean a Sink", ["Scrub with bleach.", "Dry it.", "Spray ammonia."]).conflicts == ((0, 2),)


@pytest.mark.parametrize(
    ("rewrite", "kept"),
    [
        ("Pour the batter into the pan", True),
        ("Pour the butter into the pan", False),
        ("The batter into the pan", False),
        ("Pour the batter into", False),
    ],
)
def test_a_rewrite_may_only_leave_words_out(rewrite, kept):
    assert keeps_meaning("Pour the batter into the pan in one slow stream", rewrite) == kept


@pytest.mark.slow
def test_the_real_simplifier_shortens_some_steps(params):
    steps = [
        "Place the dough in a bowl and let it rest in a warm place for an hour",
        "Cut the bread into thick slices with a sharp knife on a wooden board",
        "Remove the pan from the heat as soon as the butter has completely melted",
        "Wash the cucumbers thoroughly and slice them thickly, about half an inch thick",
        "Stir",
    ]
    model = fetch(params.library.simplifier, "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab")
    rewrites = simplify(steps, str(model.folder))
    assert rewrites
    assert all(len(rewrite) < len(step) for step, rewrite in rewrites.items())


def test_names_with_one_slug_get_different_files():
    names = slugs(["C++", "C#", "../Tea", "泡茶", "?"])
    assert len(set(names.values())) == 5
    assert names["../Tea"] == "tea"


def test_a_users_steps_are_never_dropped_merged_or_cut(params):
    steps = (
        "Use a wrench on the drain plug",
        "Use a filter wrench (not pliers)",
        "Never touch the hot oil",
        "Use a funnel (optional)",
        "Wait 5 minutes",
        "Wait 5 minutes",
        "Enjoy",
    )
    library = library_of_procedures("Change the Oil", [Article("Change the Oil", "", steps, own=True)], params.library)
    assert (library.texts, library.conflicts, library.menus, library.notes) == (steps, (), (), (steps[2],))
    assert [step.optional for step in library.steps].index(True) == 3
    videos = [Grounding("", str(video), (Mention(0, 0, 1, 1, ""),)) for video in range(9)]
    assert not any(dropped_steps(library, videos, params.narration))


def test_an_articles_unheard_step_stays_in_a_short_gap(build, params):
    steps = [
        "Ask a neighbour",
        "Read a book",
        "Think hard",
        "Dig a hole",
        "Set the trunk in the hole",
        "Tread the soil",
    ]
    library = build("Plant a Tree", [*steps, "Water it", "Take a photograph"])
    videos = [Grounding("", str(video), tuple(Mention(step, 0, 1, 1, "") for step in (0, 4, 6))) for video in range(9)]
    reasons = dropped_steps(library, videos, params.narration)
    assert [step for step, reason in enumerate(reasons) if not reason] == [0, 4, 5, 6]
    assert reasons[1] == "said in none of the videos"
