"""Write the synthetic sample in data/sample. The same seed gives the same files."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from random import Random

SAMPLE = Path(__file__).resolve().parents[1] / "data/sample"


@dataclass(frozen=True)
class Procedure:
    name: str
    titles: tuple[str, ...]
    steps: tuple[tuple[str, ...], ...]  # the article's line, a label, then ways to say it aloud
    warning: str
    skipped: int
    swapped: int  # with the step after it
    narrated: int
    labelled: int
    excuses: tuple[str, ...] = ()  # how narrators say that they skip the step


PROCEDURES = (
    Procedure(
        "Brew Pour Over Coffee",
        ("How to Brew Pour Over Coffee", "Brew pour over coffee at home", "Brewing Pour Over Coffee | Morning Cup"),
        (
            ("Boil fresh water in a kettle.", "boil water", "get the kettle on and boil some fresh water", "the water goes in the kettle to boil"),
            ("Grind the beans (about 20 g).", "grind beans", "grind your beans about as coarse as sand", "I grind the beans in my little grinder"),
            ("Rinse the paper filter.", "rinse filter", "give the paper filter a quick rinse", "rinse the filter so it won't taste of paper"),
            ("Tip the grounds into the dripper.", "add grounds", "tip all the grounds into the dripper", "the grounds go in the dripper and I level them"),
            ("Let it bloom for thirty seconds.", "let it bloom", "a splash on top and let it bloom thirty seconds", "wait thirty seconds and watch it bloom"),
            ("Pour the rest in slow circles.", "pour in circles", "pour the rest in nice slow circles", "keep pouring in circles nice and slow"),
            ("Serve in a warm mug.", "serve", "serve it in your favourite warm mug", "into a warm mug and it is ready to serve"),
        ),
        "Don't squeeze the filter.", skipped=2, swapped=0, narrated=24, labelled=20,
    ),
    Procedure(
        "Repot a Houseplant",
        ("How to Repot a Houseplant", "Repotting a houseplant (easy!)", "Repot a Houseplant - Windowsill Garden"),
        (
            ("Choose a slightly larger pot.", "", "choose a pot that is slightly larger", "I chose a larger pot just one size up"),
            ("Cover the drainage hole with mesh.", "", "cover the drainage hole with a bit of mesh", "this mesh covers the drainage hole"),
            ("Slide the plant out of its old container.", "", "slide the plant out of the old container", "squeeze the old container and the plant slides out"),
            ("Tease the roots apart.", "", "gently tease those roots apart", "tease the tangled roots apart with your fingers"),
            ("Trim away yellow leaves.", "", "trim away any yellow leaves you see", "these yellow leaves get trimmed away"),
            ("Fill in with fresh potting soil.", "", "fill in all round with fresh potting soil", "fresh potting soil fills in the gaps"),
            ("Water it thoroughly.", "", "water it really thoroughly", "give it a thorough drink of water"),
        ),
        "Avoid direct sun for a week.", skipped=1, swapped=3, narrated=30, labelled=0,
        excuses=("I am not going to cover the drainage hole with mesh", "don't bother covering the drainage hole with mesh"),
    ),
    Procedure(
        "Patch a Bicycle Tube",
        (),
        (
            ("Take the wheel off the bike.", "take off wheel"),
            ("Lever the tyre over the rim.", "lever tyre off"),
            ("Find the hole by listening for air.", "find hole"),
            ("Mark the spot with chalk.", "mark with chalk"),
            ("Roughen the rubber with sandpaper.", "roughen rubber"),
            ("Glue the patch on.", "glue patch"),
            ("Feel inside the tyre for thorns.", "feel for thorns"),
            ("Refit the tube and pump it up.", "pump it up"),
        ),
        "Never use a screwdriver as a lever.", skipped=3, swapped=5, narrated=0, labelled=40,
    ),
)  # fmt: skip
DISTRACTORS = {
    "How to Brew Cold Coffee": ("Steep coarse grounds overnight.", "Strain through a cloth.", "Add ice."),
    "How to Pour Concrete": ("Build a frame.", "Mix the concrete.", "Pour it and smooth the top."),
    "How to Repot an Artificial Houseplant": ("Cut a block of foam.", "Push the stem in.", "Hide it with moss."),
    "How to Patch Jeans": ("Cut a square of denim.", "Pin it behind the tear.", "Sew around the edge."),
    "How to Clean a Bicycle Chain": ("Brush on degreaser.", "Wipe the links dry.", "Oil each roller."),
}
LEAD_INS = ("okay", "so now", "next", "right then", "and now", "")
CHATTER = (
    "sorry about the noise that is my dog",
    "my neighbour showed me this years ago",
    "it has been raining here all week",
    "let me move the camera a little closer",
    "there is really no hurry with any of this",
    "I got this wrong the first few times",
    "you can probably see what I mean",
    "[Music]",
)


def route(procedure: Procedure, random: Random) -> list[int]:
    order = list(range(len(procedure.steps)))
    if random.random() < 0.45:
        order[procedure.swapped : procedure.swapped + 2] = procedure.swapped + 1, procedure.swapped
    if random.random() < 0.4:
        order.remove(procedure.skipped)
    return order


def narration(procedure: Procedure, random: Random) -> list[str]:
    lines = [
        "hello everybody and welcome back",
        f"today we {procedure.name.lower()}",
        "please subscribe to the channel",
    ]
    for step in (order := route(procedure, random)):
        lines += random.sample(CHATTER, random.randint(2, 3))
        if procedure.excuses and procedure.skipped not in order and step == procedure.skipped + 1:
            lines[-2] = procedure.excuses[len(lines) % len(procedure.excuses)]
        lines.append(f"{random.choice(LEAD_INS)} {random.choice(procedure.steps[step][2:])}".strip())
    return [*lines, *random.sample(CHATTER, 2), "thanks for watching and see you next time"]


def timed(lines: list[str], random: Random) -> dict[str, list]:
    starts = [round(5 * number + 2 * random.random(), 2) for number in range(len(lines))]
    return {"start": starts, "end": [round(start + 4, 2) for start in starts], "text": lines}


def write_csv(name: str, rows: list[tuple]) -> None:
    (SAMPLE / name).parent.mkdir(parents=True, exist_ok=True)
    with (SAMPLE / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def main() -> None:
    random = Random(0)
    articles = {f"How to {one.name}": (*(step[0] for step in one.steps), one.warning) for one in PROCEDURES}
    rows = [(",\n".join(steps), title, "") for title, steps in sorted((articles | DISTRACTORS).items())]
    write_csv("articles/wikihowAll.csv", [("headline", "title", "text"), *rows])

    captions = {}
    titles = [("video_id", "title")]
    labels = [("task", "video", "start", "end", "label")]
    for procedure in PROCEDURES:
        name = f"synthetic-{procedure.name.split()[-1].lower()}"
        for number in range(procedure.narrated):
            captions[f"{name}-{number:02}"] = timed(narration(procedure, random), random)
            titles.append((f"{name}-{number:02}", random.choice(procedure.titles)))
        for number in range(procedure.narrated, procedure.narrated + procedure.labelled):
            for place, step in enumerate(route(procedure, random)):
                start = 20 * place + random.randint(3, 8)
                labels.append((procedure.name, f"{name}-{number:02}", start, start + 10, procedure.steps[step][1]))
    strays = ("How to Repot an Artificial Houseplant", "How to Brew Pour Over Coffee (just chatting)", "A week away")
    for number, title in enumerate(strays):
        captions[f"synthetic-stray-{number}"] = timed(random.sample(CHATTER, len(CHATTER)), random)
        titles.append((f"synthetic-stray-{number}", title))

    write_csv("titles/titles.csv", titles)
    write_csv("labelled/labels.csv", labels)
    (SAMPLE / "captions").mkdir(exist_ok=True)
    entries = ",\n".join(f"{json.dumps(video)}: {json.dumps(cues)}" for video, cues in captions.items())
    (SAMPLE / "captions/raw_caption.json").write_text(f"{{{entries}}}\n")
    (SAMPLE / "tasks.txt").write_text("".join(f"{procedure.name}\n" for procedure in PROCEDURES))


if __name__ == "__main__":
    main()
