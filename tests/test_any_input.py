"""Whatever a file holds, it gives records or a message that names it."""

import json
import random
import re

import pytest
from test_captions import FORMATS

from scriptgraph.cli.input_files import read
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_pathsets, read_procedure
from scriptgraph.inputs.segments import read_labelled

SAMPLES = FORMATS | {
    "a.json3": '{"events": [{"tStartMs": 1, "dDurationMs": 3, "segs": [{"utf8": "stir"}]}]}',
    "a.info.json": '{"id": "a", "title": "Tea", "chapters": [{"start_time": 0, "end_time": 5, "title": "Boil"}]}',
    "labels.csv": 'task,video,start,end,label\nTea,a,0:10,42.5,"boil, then"\nTea,b,1,2,pour\n',
    "labels.json": '{"database": {"a": {"class": "Tea", "annotation": [{"segment": [1, 2], "label": "boil"}]}}}',
    "titles.tsv": 'video_id\ttitle\na\t"Tea"\n',
    "wikihow.csv": 'headline,title,text\n"Boil it.,\nPour it.",Tea,Wear gloves.\n',
    "paths.jsonl": '{"task": "a", "steps": ["x", "y"], "paths": [[0, 1]], "linear": [[1]], "conflicts": [[0, 1]]}\n',
    "tasks_primary.txt": "7\nTea\nhttps://www.wikihow.com/Tea\n2\nboil,pour\n",
    "tea.md": "---\ntitle: Tea\n---\n# Tea\n## Tools\n- [ ] Pot\n## Step 1: Boil\n1. Fill ~~it~~:\n   a. Pour\n\n"
    "    !!! warning\n        Hot\n\n| Step | Action |\n|-|-|\n| 1 | Stir |\n\n<div><ol><li>Sip</li></ol></div>\n",
}
PIECES = [
    *("", "\n", "\n\n", "\t", " ", "\0", "\r", "é", "\\", '"\\ud800"', "-1", "1e999", "9" * 5000, "99:99", "²", "٣"),
    *'null true NaN [] {} [[]] "" --> <!-- %% ``` ::: !!! <table> <tr> <li> <![ <h1> &#0; {: **'.split(),
    *'"[]{}<>|#:;,.&',
]


def damaged(text, chance):
    parts = re.findall(r'"[^"\n]*"|\w+|\W', text)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(parts) + 1)
        parts[at : at + chance.choice([0, 1, 1, 1, 5, 500])] = [chance.choice([*PIECES, *parts[:40]])]
    return "".join(parts).encode(chance.choice(["utf-8"] * 6 + ["utf-16", "cp1252"]), "replace")


def readings(file):
    yield lambda: json.dumps(list(read([file])), ensure_ascii=False, allow_nan=False).encode()
    if file.suffix in (".md", ".jsonl", ".txt"):
        yield lambda: read_procedure(file)
    if file.suffix == ".jsonl":
        yield lambda: read_pathsets(file, Skipped())
    if file.name == "tasks_primary.txt":
        yield lambda: read_labelled(file.parent, Skipped())


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_records_or_a_clear_error(tmp_path, name, tries=40):
    chance = random.Random(name)
    file = tmp_path / name
    for _ in range(tries):
        file.write_bytes(damaged(SAMPLES[name], chance))
        for reading in readings(file):
            try:
                reading()
            except ScriptgraphError as error:
                assert name in str(error)
