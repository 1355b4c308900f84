import pytest

from scriptgraph.corrections.overrides import Choice
from scriptgraph.procedure.support import dropped_steps
from scriptgraph.records import Article, Grounding, Mention, Task
from scriptgraph.steps.article_choice import TitleIndex, choose_articles
from scriptgraph.steps.library import hazards, library_of_articles, library_of_procedures
from scriptgraph.steps.wordings import simplify
from scriptgraph.text.instructions import is_optional, is_warning, keeps_meaning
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
        articles = [Article(f"{task} {letter}", "", tuple(steps)) for letter, steps in zip("ABC", lists)]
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
    candidates = choose_articles(Task(task), TitleIndex(TITLES), encoder, params.library, choice.pin, choice.exclude)
    assert [candidate.title for candidate in candidates if not candidate.dropped] == kept


def test_a_further_articles_paraphrase_merges_into_the_first_articles_step(build):
    library = build("Bake", ["2. Preheat the oven (gas).", "Sift flour."], ["Wash up.", "Preheat your oven."])
    assert library.texts == ("Preheat the oven", "Sift flour", "Wash up")
    assert library.steps[0].wordings == ("Preheat your oven",)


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


def test_an_article_that_lists_a_step_twice_keeps_both(build):
    steps = ("Rinse the rice", "Soak the rice", "Rinse the rice")
    assert build("Cook Rice", steps).texts == steps


def test_warnings_become_notes(build):
    library = build("Fry", ["Heat the oil.", "Never add water to hot oil.", "Finished."])
    assert (library.texts, library.notes) == (("Heat the oil",), ("Never add water to hot oil",))


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("Never add water to hot oil", True),
        ("Don’t touch the blade", True),
        ("Take care not to spill it", True),
        ("Be careful to avoid the edge", True),
        ("Never forget to open the vent", False),
        ("Don't skip the primer", False),
        ("Do not fail to tighten the nut", False),
        ("Take care to close the valve", False),
        ("Avoid lumps by sifting the flour", False),
        ("Caution: always unplug it first", False),
    ],
)
def test_a_warning_asks_for_no_work(text, warns):
    assert is_warning(text) == warns


@pytest.mark.parametrize(
    ("text", "optional"),
    [
        ("Add nuts if you'd like", True),
        ("If desired, garnish it", True),
        ("Add the milk, the vanilla, and syrup (if desired)", False),
        ("Add more sugar if you like it sweet", False),
    ],
)
def test_an_author_may_leave_a_step_open(text, optional):
    assert is_optional(text) == optional


def test_options_make_a_menu_and_tools_for_different_jobs_do_not(build):
    options = ["Use baking soda.", "Apply lemon juice.", "Use a steamer.", "Try a wire brush.", "Rinse well."]
    assert build("Clean a Sink", options).menus == ((0, 1, 2, 3),)
    assert build("Make a Box", ["Use a saw to cut it.", "Use glue to join it.", "Use a clamp."]).menus == ()


@pytest.mark.parametrize(
    ("step", "is_a_hazard"),
    [
        ("Scrub with diluted bleach", True),
        ("Bleach the grout", True),
        ("Line the tin with bleached paper", False),
        ("Spray a bleach-free cleaner", False),
        ("Scrub it without bleach", False),
        ("Use soap instead of bleach", False),
        ("Never use bleach on marble", False),
    ],
)
def test_a_hazard_needs_the_substance_to_be_used(params, step, is_a_hazard):
    assert bool(hazards([step, "Stir in the lemon juice"], params.library.never_together)) == is_a_hazard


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
    rewrites = simplify(steps)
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


def test_the_chosen_article_stays_whole_and_support_decides_about_a_further_one(build, params):
    library = build(
        "Plant a Tree", ["Ask a neighbour", "Dig a hole", "Tread the soil"], ["Water it", "Take a photograph"]
    )
    videos = [Grounding("", str(video), tuple(Mention(step, 0, 1, 1, "") for step in (1, 3))) for video in range(9)]
    assert dropped_steps(library, videos, params.narration) == ("", "", "", "", "too few videos say it")


def test_an_article_that_serves_its_dish_and_starts_again_has_two_methods(build):
    first = ["Warm the milk", "Whisk in the cocoa", "Serve it"]
    again = ["Put milk in a jar", "Add the cocoa", "Shake it"]
    assert build("Make a Hot Drink", [*first, *again]).rivals == ((0, 1, 2), (3, 4, 5))
    assert build("Make a Hot Drink", [*first, "Rinse the pan", "Dry the whisk", "Wipe the stove"]).rivals == ()
