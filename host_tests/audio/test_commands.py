import json
import struct

import numpy as np
import pytest
import soundfile
import soxr
from audio.sounds import tone
from nn8_build.simulated_microphone import i2s_readings
from nn8_host.audio import hearing
from nn8_host.audio.hearing import wav_bytes
from nn8_host.cli import main
from nn8_host.commands import listen
from nn8_host.targets import BoardError
from nn8_host.targets.unix import CPythonTarget


@pytest.fixture
def nn8(capsys, tmp_path, monkeypatch):
    """Gives what a command printed, or its message if it refused."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, refused=False):
        status = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert bool(status) == refused, printed.err
        if refused:
            return printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out

    return run


def save(path, samples, rate=16000, channels=1, gain=1, **options):
    sound = soxr.resample(samples / 32768, 16000, rate) * gain
    soundfile.write(path, np.tile(sound.clip(-1, 1)[:, None], channels), rate, **options)
    return path


@pytest.fixture
def folder(tmp_path, say):
    """Three clips of which one is filed wrongly, one other word, and silence."""
    for name, word in [("Yes/1", "yes"), ("Yes/2", "no"), ("no/1", "no"), ("window/1", "window")]:
        (path := tmp_path / "set" / f"{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        save(path, say(word))
    (tmp_path / "set/_silence_").mkdir()
    save(tmp_path / "set/_silence_/1.WAV", np.zeros(9000))
    (tmp_path / "set/no/._1.wav").write_bytes(b"what macOS leaves")
    (tmp_path / "set/no/notes.txt").write_text("not audio")
    return tmp_path / "set"


def test_listen_reports_each_file_afresh(nn8, say):
    files = [save("a.wav", say("yes", "stop")), save("b.wav", say("stop")[16000:25000])]
    found = nn8("listen", "kws", *files, "--json")
    assert [(one["file"], one["label"]) for one in found] == [
        ("a.wav", "yes"),
        ("a.wav", "stop"),
        ("b.wav", "stop"),
    ]
    delays = np.array([one["time"] for one in found]) - [1, 2.5, 0]
    assert ((delays > 0.2) & (delays < 1)).all()
    assert all(0.5 < one["score"] <= 1 for one in found)
    assert len(nn8("listen", "kws", "a.wav", "--hold-off-ms", 9000, "--json")) == 1


def test_recordings_as_people_save_them(nn8, say):
    word = say("yes")
    files = [
        save("stereo.wav", word, 44100, 2),
        save("deep.WAV", word, 48000, subtype="PCM_24"),
        save("float.wav", word, 22050, subtype="FLOAT"),
        save("extensible.wav", word, 96000, 6, format="WAVEX", subtype="PCM_32"),
        save("clipped.wav", word, gain=5),
        save("quiet.wav", word, gain=0.1),
        save("ja på svenska.flac", word, 44100),
        save("phone.mp3", word, 44100, 2),
        save("note.ogg", word, 48000, subtype="OPUS"),
    ]
    found = nn8("listen", "kws", *files, "--json")
    assert [(one["file"], one["label"]) for one in found] == [(file, "yes") for file in files]


def test_silence_and_the_shortest_file_hold_no_words(nn8):
    files = save("silent.wav", np.zeros(32000)), save("one.wav", np.ones(1))
    assert nn8("listen", "kws", *files) == "no words heard\n"


@pytest.mark.parametrize("command", [["listen"], ["features", "-o", "out"]], ids=lambda c: c[0])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "No such file"),
        (b"", "cannot be read as audio"),
        (b"not a recording" * 99, "cannot be read as audio"),
        (wav_bytes(np.ones(999, np.int16))[:30], "cannot be read as audio"),
        (wav_bytes(np.ones(0, np.int16)), "holds no samples"),
    ],
    ids=["missing", "empty", "text", "cut", "header only"],
)
def test_broken_recordings_are_named(nn8, tmp_path, command, data, message):
    if data is not None:
        (tmp_path / "bad.wav").write_bytes(data)
    complaint = nn8(*command, "kws", "bad.wav", refused=True)
    assert message in complaint and "bad.wav" in complaint
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("on", ["unix", "sim:pico"])
def test_features_are_the_references(nn8, shared, tmp_path, target_named, on):
    target_named(on)
    nn8("features", "kws", shared / "audio/yes.wav", "--output", "out", "--on", on)
    assert (tmp_path / "out").read_bytes() == (shared / "audio/features/yes.49x40.i8").read_bytes()


def test_features_as_npy_and_never_over_the_recording(nn8):
    nn8("features", "kws", save("a.wav", tone(440, 2)), "-o", "out.npy")
    assert np.load("out.npy").shape == (99, 40)
    assert "would overwrite" in nn8("features", "kws", "a.wav", "-o", "a.wav", refused=True)


def test_eval(nn8, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(hearing, "BATCH_SAMPLES", 1)  # Batches that run side by side keep order.
    report = nn8("eval", "kws", folder, "--json", "--picture", "matrix.png")
    assert report["accuracy"] == 4 / 5
    assert report["recall"] == {"yes": 0.5, "no": 1, "unknown": 1, "silence": 1}
    assert report["confusion"][0][:2] == [1, 1]
    assert report["counted_as_unknown"] == ["window"]
    assert (tmp_path / "matrix.png").read_bytes().startswith(b"\x89PNG")


def test_eval_needs_subfolders(nn8, folder):
    assert "subfolder of recordings" in nn8("eval", "kws", folder / "no", refused=True)


def test_the_commands_need_no_micropython(nn8, folder, say, tmp_path, monkeypatch):
    save("no.wav", say("no")[16000:24000])
    commands = [("listen", "kws", "no.wav", "--json"), ("eval", "kws", folder, "--json")]
    expected = [nn8(*command) for command in commands]
    monkeypatch.setattr(hearing, "open_target", lambda on: CPythonTarget())
    assert [nn8(*command) for command in commands] == expected
    assert expected[0][0]["label"] == "no"


def test_listen_with_a_boards_microphone(nn8, say, wired_pico, monkeypatch):
    monkeypatch.setattr(listen, "open_target", lambda on: wired_pico(i2s_readings(say("left"))))
    live = "listen", "kws", "--on", "a-board", "--microphone", "i2s:16,17,18", "--seconds"
    assert [one["label"] for one in nn8(*live, 2.4, "--json")] == ["left"]
    assert "the signal is good" in nn8(*live, 1, "--check")


def read_on_board(unix, data):
    script = """
import kws, array
samples, found = array.array("h", bytes(1600)), []
with kws.WavFile("a.wav") as wav:
    while not wav.finished:
        count = wav.readinto(samples)
        found.extend(samples[:count])
print(found)
"""
    return json.loads(unix.run(script, {"a.wav": data}).stdout)


def test_a_board_skips_a_wav_files_tags(unix):
    plain, tag = wav_bytes(np.arange(-500, 500, dtype=np.int16)), b"LIST\3\0\0\0abc\0"
    unsized = plain[:40] + struct.pack("<I", 2**32 - 1) + plain[44:]
    for data in (plain[:36] + tag + plain[36:] + tag, unsized):
        assert read_on_board(unix, data) == list(range(-500, 500))


def test_a_board_refuses_what_it_cannot_convert(unix, tmp_path):
    stereo = save(tmp_path / "a.wav", tone(440, 0.1), 44100, 2).read_bytes()
    for data, message in [
        (stereo, "44100 Hz.*save it as"),
        (stereo[:30], "cut"),
        (b"", "not a WAV"),
    ]:
        with pytest.raises(BoardError, match=f"ValueError: a.wav: .*{message}"):
            read_on_board(unix, data)
