import numpy as np
import pytest
from nn8_host.errors import Refusal
from nn8_host.quantizer.samples import read_samples, read_truth, to_classes

SHAPE = (1, 2, 3)
VALUES = (np.arange(12, dtype=np.float32).reshape(2, *SHAPE) - 4) / 2
CLEAN = "x,y,z\n-2,-1.5,-1\n-0.5,0,0.5\n1,1.5,2\n2.5,3,3.5\n"
ROWS = CLEAN.splitlines()[1:]


def read(path, shape=SHAPE, **options):
    samples = read_samples([path], {"x": shape}, **options)
    return np.array([sample["x"] for sample in samples.inputs]), samples


def csv(tmp_path, text, name="data.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\n".join(ROWS),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "Trial 3, left wrist\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# " + CLEAN,
        CLEAN.replace("\n1,", "\nx,y,z\n1,"),
        "0,1,2\n" + "\n".join(ROWS),
        "Time (s),x,y,z\n" + "".join(f"10:00:0{i},{row}\n" for i, row in enumerate(ROWS)),
        "time,x,y,z\ns,g,g,g\n" + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS)),
        "time,x,y,z,note\n" + "".join(f"{i},{row},\n" for i, row in enumerate(ROWS)),
        ",x,y,z\n" + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS)),
        "\n".join('"' + row.replace(",", '","') + '"' for row in CLEAN.splitlines()),
        f"{ROWS[0]},{ROWS[1]}\n{ROWS[2]},{ROWS[3]}\n",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    np.testing.assert_array_equal(read(csv(tmp_path, text))[0], VALUES)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("1.5,2", ",2"), "line 4, column 2: '' is not a number"),
        (CLEAN.replace("-1.5", "nan"), "line 2, column 2: 'nan'"),
        (CLEAN.replace("2.5", '"2,500"'), "line 5, column 1"),
        (CLEAN.replace("-0.5,0,", "0,"), "line 3 has 2 values"),
        (CLEAN + "Total,1,2\n", "line 6, column 1: 'Total'"),
        ("1,2,3,4\n5,6,7,8\n", r"\[2, 4\] does not fit .*--columns"),
        ("x,y,z\n1,2,3\n", "too few rows"),
        ("x,y,z\n", "no numbers"),
        ("1\0,\0002\0", "UTF-8"),
    ],
)
def test_faulty_csv(tmp_path, text, words):
    with pytest.raises(Refusal, match=f"data.csv: .*{words}"):
        read(csv(tmp_path, text))


def test_chosen_columns_and_channels_first(tmp_path):
    values, _ = read(csv(tmp_path, CLEAN), (1, 2, 4), columns=["Z", "1"])
    assert values.tolist() == [[[[-1, 0.5, 2, 3.5], [-2, -0.5, 1, 2.5]]]]


def test_a_window_never_spans_two_classes(tmp_path):
    labels = ["up", "up", "up", "down", "down"]
    text = "x,y,z,Label\n" + "".join(f"{i},0,0,{label}\n" for i, label in enumerate(labels))
    values, samples = read(csv(tmp_path, text))
    assert values[:, 0, :, 0].tolist() == [[0, 1], [3, 4]]
    assert to_classes(samples.labels, ["down", "Up"], 2) == [1, 0]
    assert "1 rows" in samples.notes[0]


@pytest.mark.parametrize(
    "array",
    [
        VALUES,
        VALUES[:, 0].astype(">f8"),
        np.asfortranarray(VALUES[:, 0]),
        VALUES.reshape(2, 6).astype(np.float16),
        VALUES.reshape(2, 2, 3, 1),
        VALUES.reshape(4, 3),
    ],
)
def test_arrays_as_people_save_them(tmp_path, array):
    np.save(tmp_path / "x.npy", array)
    np.savez_compressed(tmp_path / "x.npz", array)
    for name in ("x.npy", "x.npz"):
        np.testing.assert_array_equal(read(tmp_path / name)[0], VALUES)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((5, 3, 2)), r"\[5, 3, 2\] does not fit"),
        (np.zeros((0, 2, 3)), "too few"),
        (np.full(SHAPE, np.nan), "NaN"),
        (np.array([{}, {}]), "np.save"),
        (np.array(["a"]), "numbers"),
    ],
)
def test_faulty_arrays(tmp_path, array, words):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(Refusal, match=words):
        read(tmp_path / "x.npy")


def test_truth_in_its_usual_forms(tmp_path):
    classes, names = np.array([2, 0, 1, 2]), ["a", "b", "c"]
    np.save(tmp_path / "numbers.npy", classes[:, None].astype(np.uint8))
    np.save(tmp_path / "one_hot.npy", np.eye(3)[classes])
    np.save(tmp_path / "names.npy", np.array(names)[classes])
    np.savetxt(tmp_path / "numbers.txt", classes)
    np.savetxt(tmp_path / "one_hot.csv", np.eye(3)[classes], delimiter=",")
    csv(tmp_path, "gesture\r\nC\r\na\r\nb\r\nc\r\n", "names.csv")
    csv(tmp_path, ",label\n0,c\n1,a\n2,b\n3,c\n", "pandas.csv")
    for path in tmp_path.iterdir():
        assert to_classes(read_truth(path, 4), names, 3) == classes.tolist(), path.name
    with pytest.raises(Refusal, match="4 classes for 5 samples"):
        read_truth(tmp_path / "numbers.npy", 5)
    with pytest.raises(Refusal, match=r"'3' is not a number from 0 to 2.*--labels"):
        to_classes(["1", "3"], [], 3)
