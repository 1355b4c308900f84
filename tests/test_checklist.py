"""The checklist, as a colleague gets it."""

import re
from dataclasses import replace

import pytest
from helpers import write

from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.checklist import to_checklist
from scriptgraph.graph.schema import clock
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.markdown import read_markdown
from scriptgraph.inputs.pathsets import read_procedure
from scriptgraph.paths import move_shares, path_set
from scriptgraph.procedure.support import UNSUPPORTED, dropped_steps, without_dropped
from scriptgraph.records import Advice, Article, Cue, Grounding, Mention, Step
from scriptgraph.steps.library import library_of_articles, library_of_procedures
from scriptgraph.text.durations import spoken_seconds

LISTED = """# Paint a Fence

1. Sweep the fence
2. Sand the boards
3. Stir the paint
4. Let the fence dry

## Warnings

- Wear a dust mask
"""


def test_the_steps_read_plainly_and_the_evidence_comes_after(params, tmp_path):
    (article,) = read_markdown(write(tmp_path / "steps.md", LISTED), Skipped())
    library = library_of_procedures("Paint a Fence", [article], params.library)
    library = replace(library, steps=(*library.steps, Step("Wash the brush", discovered=True)))
    said = ("sweep it", "sand the boards", "stir it well", "let it dry for at least two hours", "wash your brush")
    heard = tuple(Mention(step, 15 * step, 15 * step + 5, 0.9, text, chance=0.9) for step, text in enumerate(said))
    videos = [Grounding("", f"v{take}", heard, source=f"https://www.youtube.com/watch?v={take}") for take in range(8)]
    advice = [Advice("Do not inhale the dust", 8, "v0", Cue(1, 2, "mind the dust"))]
    dropped = dropped_steps(library, videos, params.narration)
    task = path_set(library, without_dropped(videos, dropped))
    graph = build_graph(task, move_shares(task.paths, 5), params, library, videos, dropped, advice=advice)
    graph = graph.model_copy(update={"advice": (replace(graph.advice[0], step=1),)})
    text = to_checklist(graph)

    sections = dict(part.split("\n", 1) for part in text.split("\n## ")[1:])
    assert list(sections) == ["Warnings", "Steps", "Found in the videos", "Evidence"]
    assert not re.search("“|Said in|Wash", sections["Steps"])
    assert "> Caution: Do not inhale the dust\n\n2. [ ] Sand the boards" in sections["Steps"]
    assert "[v0 at 0:15](https://www.youtube.com/watch?v=0&t=15s)" in sections["Steps"]
    assert "Let the fence dry\n   > Time, by 8 videos: at least 2 hours." in sections["Steps"]
    assert "| Wash the brush | Said in 8 of 8 videos. “**wash** your **brush**”" in sections["Found in the videos"]
    assert "| Sand the boards | Said in 8 of 8 videos. “**sand** the **boards**”" in sections["Evidence"]
    assert read_procedure(write(tmp_path / "again.md", text)).steps == article.steps


def checklist(articles, encoder, params, path, dropped=()):
    library = library_of_articles("Task", articles, {}, encoder, params.library)
    heard = tuple(Mention(step, step, step + 1, 1, "words") for step in path)
    videos = [Grounding("Task", str(take), heard) for take in range(5)]
    task, reasons = (
        path_set(library, videos),
        [UNSUPPORTED if step in dropped else "" for step in range(len(library.steps))],
    )
    return to_checklist(build_graph(task, move_shares(task.paths, len(reasons)), params, library, videos, reasons))


def test_an_articles_methods_are_apart(encoder, params):
    methods = {"Method 1": ("Heat the oven", "Bake the potato"), "Method 2": ("Fill a pot", "Drain the water")}
    articles = [Article("How to Cook a Potato", part, steps) for part, steps in methods.items()]
    text = checklist(articles, encoder, params, (0, 1))
    first, second = re.split(r"Option [12] of 2\.", text)[1:]
    assert [re.findall(r"\[ \] (.*)", part) for part in (first, second)] == list(map(list, methods.values()))


def test_each_option_says_that_it_is_one_and_what_it_must_not_meet(encoder, params):
    steps = ("Use vinegar", "Use bleach", "Try steam", "Rinse the tile", "Dry the tile", "Dab the grout with bleach")
    items = checklist([Article("How to Clean", "", steps)], encoder, params, (3, 4)).split("[ ] ")[1:]
    assert [re.findall(r"Option (\d) of 3", item) for item in items] == [["1"], ["2"], ["3"], [], [], []]
    assert ["never together with, “Use vinegar”" in item for item in items] == [False, True, False, False, False, True]


def test_precautions_outlive_the_steps_that_nobody_says(encoder, params, tmp_path):
    prose = "Work from the top. Open a window, since the fumes are toxic. It will shine."
    table = f'headline,title,text\n"Put on rubber gloves.,\nSpray the tile.,\nRinse the wall.",How to Clean,"{prose}"\n'
    articles = list(read_articles(write(tmp_path / "wikihowAll.csv", table), Skipped()))
    warnings = checklist(articles, encoder, params, (1, 2), dropped=[0]).split("## ")[1].splitlines()
    assert warnings == ["Warnings", "", "- Open a window, since the fumes are toxic.", "- Put on rubber gloves", ""]


@pytest.mark.parametrize(
    ("quote", "seconds"),
    [
        ("boil the eggs for about ten minutes", (600, 600)),
        ("we boil them for 8 to 10 minutes and then peel", (480, 600)),
        ("boil the eggs and then chill the bowl for an hour", None),
        ("I will boil the eggs in a minute", None),
        ("boil your potatoes for ten minutes", None),
        ("boil some water in the pan for ten minutes", None),
        ("let them boil in the pan for ten minutes", (600, 600)),
    ],
)
def test_a_spoken_time_counts_only_for_the_step_that_it_is_said_of(quote, seconds):
    assert spoken_seconds(quote, "Boil the eggs") == seconds


def test_a_moment_is_written_as_a_player_shows_it():
    assert list(map(clock, (0, 65.9, 3599, 3845))) == ["0:00", "1:05", "59:59", "1:04:05"]
