"""From recordings to graphs, with synthetic speech and the smallest Whisper that follows it."""

import json
import shutil
import subprocess
import wave

import numpy as np
import pytest
from helpers import graphs, repro, run, scriptgraph, vtt, write

from scriptgraph.cli import input_files
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.speech.sound import RATE, pieces
from scriptgraph.params import load_params, read_yaml
from scriptgraph.steps.tasks import group_titles
from scriptgraph.text.titles import words_of_a_file_name

WHISPER = ("-S", "speech.model=openai/whisper-base", "-S", "speech.language=en")
TOLD = ["First, open the box.", "Now cut the lemon.", "Next, add the sugar.", "Then wash the cup."]
STEPS = [line.split(maxsplit=1)[1].rstrip(".").capitalize() for line in TOLD]
needs_a_voice = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng on PATH")


def speak(path, lines, speed=140):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["espeak-ng", "-v", "en-us", "-s", str(speed), "-m", "-w", path, '<break time="2s"/>'.join(lines)], check=True
    )
    return path


def sound(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype(np.int16).tobytes())
    return path


@needs_a_voice
@pytest.mark.slow
def test_from_a_folder_of_recordings_to_a_graph(tmp_path):
    recordings, workspace = tmp_path / "recordings", tmp_path / "kitchen"
    for take in range(4):
        speak(
            recordings / f"make-lemon-tea/take{take}.wav",
            ["Hello, and welcome.", *TOLD, "Thanks for watching."],
            130 + 5 * take,
        )
    speak(recordings / "make-lemon-tea/captioned.wav", ["Nothing here is heard."])
    write(recordings / "make-lemon-tea/captioned.vtt", vtt(TOLD))
    write(recordings / "make-lemon-tea/broken.mp4", "not a video")
    write(recordings / "fry_an_egg/only.vtt", vtt(["now crack the egg"]))
    scriptgraph("init", workspace, "--videos", recordings, "--model", "markov", *WHISPER)
    assert "5 recordings have no captions" in scriptgraph("check", cwd=workspace).stdout
    log = repro(workspace)
    assert "No graph for Fry an egg" in log
    assert list(json.loads((workspace / "reports/speech.json").read_text())["faults"]) == [
        "data/media/recordings/make-lemon-tea/broken.mp4"
    ]
    graph = graphs(workspace)["make-lemon-tea"]
    assert [(step["text"], step["discovered"], step["status"]) for step in graph["steps"]] == [
        (step, True, "required") for step in STEPS
    ]
    assert (graph["videos"], graph["plan"]["parts"]) == (5, [0, 1, 2, 3])
    own_files = [file for file in workspace.rglob("*") if file.is_file() and not file.is_symlink()]
    assert not [file for file in own_files if file.read_bytes().startswith(b"RIFF")]  # no recording was copied

    # One more recording is the only one transcribed, stays out of git, and renames nothing.
    speak(workspace / "data/inbox/make lemon tea/new.wav", TOLD[::-1])
    assert "Transcribing 1 of 6 recordings" in repro(workspace)
    assert ".wav" not in run("git", "status", "--porcelain", "-uall", cwd=workspace).stdout
    assert [step["text"] for step in graphs(workspace)["make-lemon-tea"]["steps"]] == STEPS
    scriptgraph("freeze", cwd=workspace)
    assert read_yaml(workspace / "overrides.yaml")["tasks"] == {"Make lemon tea": {"steps": STEPS}}


@needs_a_voice
@pytest.mark.slow
def test_silence_music_and_damage_are_reported_and_give_no_words(tmp_path, caplog):
    time = np.arange(8 * RATE) / RATE
    speak(tmp_path / "in/speech.wav", TOLD)
    sound(tmp_path / "in/silence.wav", 0 * time)
    sound(tmp_path / "in/music.wav", 6000 * np.sin(2 * np.pi * time * 220 * 2 ** (np.floor(time * 3) % 7 / 6)))
    write(tmp_path / "in/damaged.mp3", "not sound")
    params = load_params(None, {"speech.model": "openai/whisper-base", "speech.language": "en"})
    with pytest.raises(ScriptgraphError, match=r"damaged\.mp3"):
        input_files.transcribe([tmp_path / "in"], tmp_path / "out", params)
    for said in ("silence.wav: it has no speech", "music.wav: it has no speech", "damaged.mp3: it is damaged"):
        assert said in caplog.text
    (video,) = input_files.read([tmp_path / "out"])
    heard = " ".join(text for _, _, text in video["cues"]).lower()
    assert (video["video_id"], [step for step in STEPS if step.lower() in heard]) == ("speech", STEPS)


def test_a_long_recording_is_cut_at_quiet_moments_and_loses_nothing(tmp_path):
    samples = np.full(500 * RATE, 900)
    samples[230 * RATE : 231 * RATE] = 0
    found = list(pieces(sound(tmp_path / "long.wav", samples)))
    assert 230 < found[1][0] < 231
    np.testing.assert_array_equal(np.concatenate([piece for _, piece in found]), samples)


def test_titles_are_grouped_into_tasks(encoder):
    titles = {"a": "make pancakes", "b": "fluffy pancakes", "c": "change a flat tire", "d": "changing a tire"}
    groups = group_titles(titles, {"e": "pancakes", "f": "tie a shoelace"}, encoder)
    assert sorted(groups.values()) == [["a", "b", "e"], ["c", "d"], ["f"]]
    assert [words_of_a_file_name(name) for name in ("pancakes_03", "IMG_0042")] == ["pancakes", ""]
