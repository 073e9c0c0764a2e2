import numpy as np
import pytest
from audio.sounds import frontend_on, hard_clips, voice
from nn8_build import audio_tables
from nn8_host.audio import read_audio
from nn8_host.targets import BoardError

BACKENDS = ["native", "viper", "python"]
DS_CNN = {"kind": "mfcc", "scale": 0.5847029, "zero_point": 83}


@pytest.fixture(scope="module")
def tensorflow():
    return pytest.importorskip("tensorflow", reason="the oracle is in the [train] extra")


def tensorflow_levels(clips, step_ms):
    from tensorflow import constant
    from tensorflow.lite.experimental.microfrontend.python.ops import audio_microfrontend_op

    op = audio_microfrontend_op.audio_microfrontend
    return np.concatenate(
        [op(constant(clip), window_size=30, window_step=step_ms, num_channels=40) for clip in clips]
    )


def as_int8(levels):
    return np.clip((levels.astype(int) * 256 + 333) // 666 - 128, -128, 127)


def exact_mfccs(clip):
    """MLPerf Tiny's recipe in floating point, quantised as for DS-CNN."""
    hann = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(480) / 480)
    windows = np.lib.stride_tricks.sliding_window_view(clip / 32767, 480)[::320] * hann
    mels = np.log1p(np.arange(257) * 31.25 / 700)
    edges = np.linspace(np.log1p(20 / 700), np.log1p(4000 / 700), 42)
    triangles = np.maximum(0, 1 - abs(mels[:, None] - edges[1:-1]) / (edges[1] - edges[0]))
    cosines = 2 * np.cos(np.pi * np.outer(2 * np.arange(40) + 1, np.arange(10)) / 80) / 80**0.5
    mfccs = np.log(abs(np.fft.rfft(windows, 512)) @ triangles + 1e-6) @ cosines
    return np.clip(np.rint(mfccs / DS_CNN["scale"]) + DS_CNN["zero_point"], -128, 127)


def test_tables_are_up_to_date():
    assert audio_tables.PATH.read_text() == audio_tables.source()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("step_ms", [10, 20])
def test_recordings_equal_their_reference_features(unix, shared, backend, step_ms):
    references = sorted((shared / "audio/features").glob(f"*.{step_ms}ms.u16"))
    clips = [
        read_audio(shared / f"audio/{file.name.split('.')[0]}.wav")[:30000] for file in references
    ]
    expected = np.concatenate(
        [
            np.fromfile(file, "<u2").reshape(-1, 40)[: (len(clip) - 480) // (16 * step_ms) + 1]
            for file, clip in zip(references, clips, strict=True)
        ]
    )
    frames, levels = frontend_on(unix, clips, step_ms=step_ms, backend=backend)
    np.testing.assert_array_equal(levels, expected)
    np.testing.assert_array_equal(frames, as_int8(expected))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("where", ["unix", "board"])
def test_extreme_signals_equal_tensorflow(request, tensorflow, where, backend):
    clips = hard_clips(800 if backend == "python" else 4800)
    frames, levels = frontend_on(request.getfixturevalue(where), clips, backend=backend)
    expected = tensorflow_levels(clips, 20)
    np.testing.assert_array_equal(levels, expected)
    np.testing.assert_array_equal(frames, as_int8(expected))


@pytest.mark.parametrize("backend", ["native", "viper"])
@pytest.mark.parametrize("name", ["sim:esp32", "sim:esp32s2", "sim:esp32c3", "sim:m33"])
def test_other_cpus_agree(target_named, unix, name, backend):
    clips = hard_clips(1600)
    for settings in ({}, DS_CNN):
        frames, _ = frontend_on(target_named(name), clips, backend=backend, **settings)
        np.testing.assert_array_equal(frames, frontend_on(unix, clips, **settings)[0])


@pytest.mark.parametrize("backend", BACKENDS)
def test_chunks_of_any_size_give_the_same_frames(unix, tensorflow, backend):
    clip = voice(4, 16000)
    chunks = [1, 0, 479, 1, 7, 320, 3001, 159, 161]
    frames, _ = frontend_on(unix, [clip], chunks, step_ms=10, backend=backend)
    np.testing.assert_array_equal(frames, as_int8(tensorflow_levels([clip], 10)))


def test_mfccs_are_within_a_step_of_floating_point(unix):
    clips = [voice(seed, 16000) for seed in range(4)] + [np.zeros(800, np.int16)]
    frames, _ = frontend_on(unix, clips, least_peak=32767, **DS_CNN)
    errors = frames - np.concatenate([exact_mfccs(clip) for clip in clips])
    assert abs(errors).max() <= 1
    assert (errors != 0).mean() < 0.08


@pytest.mark.parametrize("backend", BACKENDS)
def test_mfccs_are_the_same_on_a_board(unix, board, backend):
    clips = hard_clips(800 if backend == "python" else 3200)
    frames, _ = frontend_on(board, clips, backend=backend, **DS_CNN)
    np.testing.assert_array_equal(frames, frontend_on(unix, clips, **DS_CNN)[0])


def test_the_gain_evens_out_loudness_from_the_past_alone(unix):
    clip = voice(5, 16000)
    louder_later = np.concatenate([clip[:8000] // 8, clip[8000:]])
    frames, _ = frontend_on(unix, [clip, clip // 8, louder_later], **DS_CNN)
    loud, quiet, changing = frames.reshape(3, 49, 10).astype(int)
    assert abs(loud - quiet)[24:35].max() <= 1  # Without the gain, 32 steps in the first.
    np.testing.assert_array_equal(changing[:24], quiet[:24])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("feed(samples, bytearray(79))", "ValueError: buffer too short"),
        ("feed(samples, bytearray(80), first=1)", "ValueError: buffer too short"),
        ("feed(samples, bytearray(200), 0, 801)", "ValueError: buffer too short"),
        ("feed(samples, bytearray(200), -1)", "ValueError: buffer too short"),
        ("feed(bytes(1600), bytearray(200))", "TypeError: samples must be"),
    ],
)
def test_wrong_buffers_are_refused(unix, backend, call, error):
    script = f"""
import array, kws
samples = array.array("h", bytes(1600))
kws.Frontend(backend={backend!r}).{call}
"""
    with pytest.raises(BoardError, match=error):
        unix.run(script)
