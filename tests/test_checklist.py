"""The checklist, as a colleague gets it."""

import re

import pytest
from helpers import vtt, write
from test_discovery import TASK, narration

import scriptgraph as package
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.checklist import to_checklist
from scriptgraph.graph.schema import clock
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_procedure
from scriptgraph.paths import move_shares, path_set
from scriptgraph.records import Article, Grounding, Mention
from scriptgraph.steps.library import library_of_articles
from scriptgraph.text.durations import spoken_seconds

LISTED = """# Paint a Fence

1. Sweep the fence
2. Sand the boards
3. Stir the paint
4. Let the fence dry

## Warnings

- Wear a dust mask
"""


def test_it_has_counts_quotes_times_added_steps_warnings_and_advice(tmp_path):
    for take in range(8):
        write(tmp_path / f"in/Fence [fence-{take:05}].vtt", vtt(narration(take)))
        address = f"https://www.youtube.com/watch?v=fence-{take:05}"
        write(tmp_path / f"in/Fence [fence-{take:05}].info.json", f'{{"webpage_url": "{address}"}}')
    package.induce(TASK, tmp_path / "in", write(tmp_path / "steps.md", LISTED), out=tmp_path / "out")
    text = (file := tmp_path / "out/paint-a-fence.md").read_text()
    steps = read_procedure(file).steps
    assert [step.split()[0] for step in steps] == ["Sweep", "Sand", "Stir", "Pour", "Let", "Wash"]
    items = dict(zip(steps, text.split("[ ] ")[1:]))
    assert ["Found in the videos" in item for item in items.values()] == [False] * 3 + [True, False, True]
    assert all("Said in 8 of 8 videos" in item for item in items.values())
    link = re.search(r"“.*sand the boards.*” \(\[.* at 0:(\d+)\]\(https://.*&t=(\d+)s\)\)", items["Sand the boards"])
    assert int(link[1]) == int(link[2]) == pytest.approx(15, abs=5)
    assert ["Time, by" in item for item in items.values()] == [False] * 4 + [True, False]
    assert "Time, by 8 videos: 2 hours." in items["Let the fence dry"]
    assert "## Warnings\n\n- Wear a dust mask" in text
    assert "- Don't overload the brush, in 8 videos: “" in text


def checklist(articles, encoder, params, path, dropped=()):
    library = library_of_articles("Task", articles, {}, encoder, params.library)
    heard = tuple(Mention(step, step, step + 1, 1, "words") for step in path)
    videos = [Grounding("Task", str(take), heard) for take in range(5)]
    task, reasons = path_set(library, videos), ["unsaid" * (step in dropped) for step in range(len(library.steps))]
    return to_checklist(build_graph(task, move_shares(task.paths, len(reasons)), params, library, videos, reasons))


def test_an_articles_methods_are_apart(encoder, params):
    methods = {"Method 1": ("Heat the oven", "Bake the potato"), "Method 2": ("Fill a pot", "Drain the water")}
    articles = [Article("How to Cook a Potato", part, steps) for part, steps in methods.items()]
    text = checklist(articles, encoder, params, (0, 1))
    first, second = re.split(r"Method [AB]\.", text)[1:]
    assert [re.findall(r"\[ \] (.*)", part) for part in (first, second)] == list(map(list, methods.values()))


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
    ],
)
def test_a_spoken_time_counts_only_for_the_step_that_it_is_said_of(quote, seconds):
    assert spoken_seconds(quote, "Boil the eggs") == seconds


def test_a_moment_is_written_as_a_player_shows_it():
    assert list(map(clock, (0, 65.9, 3599, 3845))) == ["0:00", "1:05", "59:59", "1:04:05"]
