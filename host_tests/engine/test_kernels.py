"""Every back end gives TensorFlow Lite Micro's bytes, on every CPU, without allocating."""

import pytest
from engine.cases import make_case, random_cases, wrong_cases
from nn8_build.breadth import network_paths
from nn8_host.models import layers
from nn8_host.targets import QEMU_TARGETS


@pytest.mark.parametrize(("backend", "each"), [("native", 8), ("viper", 8), ("python", 2)])
def test_random_models_on_the_host(unix, backend, each):
    assert wrong_cases(unix, backend, random_cases(each)) == []


@pytest.mark.parametrize(("backend", "each"), [("native", 4), ("viper", 2)])
def test_random_models_on_a_board(board, backend, each):
    assert wrong_cases(board, backend, random_cases(each)) == []


@pytest.mark.parametrize("name", QEMU_TARGETS)
@pytest.mark.parametrize(("backend", "each"), [("native", 4), ("viper", 2)])
def test_random_models_on_other_cpus(target_named, name, backend, each):
    assert wrong_cases(target_named(name), backend, random_cases(each)) == []


@pytest.mark.parametrize(
    ("backend", "most_macs"),
    [
        ("native", 10**9),
        ("viper", 10**9),
        ("python", 10**6),
        pytest.param("python", 10**9, marks=pytest.mark.slow),
    ],
)
def test_published_models(unix, shared, backend, most_macs):
    paths = sorted((shared / "models" / "core").glob("*.tflite"))
    cases = [make_case(path.name, path.read_bytes()) for path in paths]
    cases = [case for case in cases if sum(part.macs for part in layers(case.model)) < most_macs]
    assert len(cases) >= 4
    assert wrong_cases(unix, backend, cases) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["unix", "sim:pico", *QEMU_TARGETS])
def test_the_benchmarks_networks(target_named, name):
    paths = [path for path in network_paths() if path.stem != "u_net"]  # TFLM lacks its TILE.
    cases = [make_case(path.stem, path.read_bytes()) for path in paths]
    assert wrong_cases(target_named(name), "native", cases) == []
