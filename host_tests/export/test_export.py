"""Exported C builds cleanly with no C library, and gives the oracle's bytes on every CPU."""

import ctypes
import json
import math
import random
import re
import sys
import zipfile

import numpy as np
import pytest
import unicorn
from elftools.elf.elffile import ELFFile
from engine.cases import make_case, random_cases
from nn8_build import export_bench, xtensa
from nn8_build.steps import ROOT, run
from nn8_host.cli import main
from nn8_host.compiler import compile_graph
from nn8_host.export import export, library
from nn8_host.importers import import_bytes
from nn8_host.models import layers, load_model, open_model
from support.oracle import random_records, run_oracle
from support.probe import probe
from support.random_models import random_graph, random_stateful_graph, random_windowed_graph
from support.tflite_builder import TfliteBuilder

CC = ["cc", *export_bench.STRICT.split()]


def sources(folder):
    return sorted(folder.rglob("*.[cS]"))


def load(folder):
    run(*CC, "-O1", "-shared", "-fPIC", *sources(folder), "-o", folder / "net.so")
    return ctypes.CDLL(str(folder / "net.so"))


def struct_of(ports, align):
    return np.dtype([("", port.type, math.prod(port.shape)) for port in ports], align=align)


def run_records(model, records, call):
    """`call` gets the bytes of an input struct and the size of an output one, which it returns."""
    inputs, outputs = (getattr(open_model(model), side) for side in ("input_info", "output_info"))
    result = struct_of(outputs, True)
    rows = np.frombuffer(records, struct_of(inputs, False)).astype(struct_of(inputs, True))
    structs = b"".join(call(row.tobytes(), result.itemsize) for row in rows)
    return np.frombuffer(structs, result).astype(struct_of(outputs, False)).tobytes()


def on_host(function):
    def call(data, size):
        result = ctypes.create_string_buffer(size)
        function(data, result)
        return result.raw

    return call


def emulated(program, cpu):
    with program.open("rb") as file:
        elf = ELFFile(file)
        symbols = {s.name: s["st_value"] for s in elf.get_section_by_name(".symtab").iter_symbols()}
        segments = [(each["p_vaddr"], each.data()) for each in elf.iter_segments("PT_LOAD")]
    top = 1 << 22
    if cpu == "rv32":
        names = unicorn.riscv_const
        machine = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        registers = {names.UC_RISCV_REG_SP: top, names.UC_RISCV_REG_RA: top}
    else:
        names = unicorn.arm_const
        machine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        model = names.UC_CPU_ARM_CORTEX_M4 if cpu == "m4" else names.UC_CPU_ARM_CORTEX_M0
        machine.ctl_set_cpu_model(model)
        registers = {names.UC_ARM_REG_SP: top, names.UC_ARM_REG_LR: top | 1}
    machine.mem_map(0, top + 4096)
    for address, data in segments:
        machine.mem_write(address, data)

    def call(data, size):
        machine.mem_write(symbols["input"], data)
        for register, value in registers.items():
            machine.reg_write(register, value)
        machine.emu_start(symbols["entry"], top, timeout=60_000_000)
        return bytes(machine.mem_read(symbols["output"], size))

    return call


def mixed_ports():
    """Inputs and outputs of every type, in sizes that leave gaps in their structs."""
    net = TfliteBuilder(3)
    small = net.dense(net.convert(net.input((1, 3), "uint8"), "int8", 0.1), 5)
    large = net.dense(net.convert(net.input((1, 6), "float32"), "int8", 0.02), 5)
    total = net.binary("ADD", net.binary("ADD", small, large), net.input((1, 5)))
    return net.build(net.convert(small, "uint8", 0.1, 99), net.convert(total, "float32"), total)


def extreme_weights():
    net = TfliteBuilder(1, extreme=True)
    return net.build(net.dense(net.convolution(net.input((1, 6, 5, 4)), 5, (3, 3)), 7))


def test_models_of_every_kind_share_a_folder_and_give_the_oracles_bytes(tmp_path):
    cases = [case for case in random_cases(1) if int(case.name.split()[-1]) < 3]
    cases += [make_case("ports", mixed_ports()), make_case("extreme", extreme_weights())]
    for number, case in enumerate(cases):
        export(case.model, f"net{number}", tmp_path)
    built = load(tmp_path)
    results = [
        run_records(case.model, case.records, on_host(built[f"net{number}_run"]))
        for number, case in enumerate(cases)
    ]
    assert [c.name for c, got in zip(cases, results, strict=True) if got != c.expected] == []
    # No kernel that the engine has may be one that export never calls.
    walk = (library.engine_sources() / "walk.c").read_text()
    dispatch = walk[walk.index("void run_kernel") : walk.index("words_of")]
    exported = "".join(path.read_text() for path in tmp_path.glob("*.c"))
    kernels = set(re.findall(r"\bnn8_\w+", dispatch)) - {"nn8_part", "nn8_window_step"}
    assert {name for name in kernels if name not in exported} == set()


@pytest.mark.parametrize("cpu", export_bench.COMPILERS)
@pytest.mark.parametrize(
    "flags",
    [
        "-O2 -Wl,--gc-sections",
        *(pytest.param(f"-O{level}", marks=pytest.mark.slow) for level in "0s3"),
    ],
)
def test_bare_metal_needs_no_library_and_gives_the_oracles_bytes(tmp_path, cpu, flags):
    case = make_case("", random_graph(4, ["convolution", "depthwise", "dense"], 6))
    export(case.model, "net", tmp_path)
    call = emulated(export_bench.link(tmp_path, cpu, flags), cpu)
    assert run_records(case.model, case.records, call) == case.expected


@pytest.mark.slow
@pytest.mark.parametrize(("chip", "flags"), [("esp32", ["-DNN8_MAC16"]), ("esp32s2", [])])
def test_it_compiles_for_xtensa(tmp_path, target_named, chip, flags):
    target_named(f"sim:{chip}")
    export(load_model("kws"), "net", tmp_path)
    compiler = [xtensa.tool(chip, "gcc"), *export_bench.STRICT.split(), "-O2", "-ffreestanding"]
    run(*compiler, *flags, "-c", *sources(tmp_path), cwd=tmp_path)
    assert len(list(tmp_path.glob("*.o"))) == len(sources(tmp_path))


def test_state_carries_until_a_reset_and_a_stream_equals_whole_windows(tmp_path):
    stateful = make_case("", random_stateful_graph(1), records=9)
    export(stateful.model, "stateful", tmp_path)
    sources = [random_windowed_graph(seed) for seed in range(6)]
    models = [compile_graph(import_bytes(tflite), stream=True) for tflite in sources]
    assert sum(any(layer.keep for layer in layers(model)) for model in models) > 3
    for number, model in enumerate(models):
        export(model, f"stream{number}", tmp_path)
    built = load(tmp_path)

    for _ in range(2):
        results = run_records(stateful.model, stateful.records, on_host(built.stateful_run))
        assert results == stateful.expected
        built.stateful_reset()

    for number, (tflite, model) in enumerate(zip(sources, models, strict=True)):
        loaded, rng = open_model(model), random.Random(number)
        port, stride = loaded.input_info[0], loaded.stream_stride or 1
        frame, call = port.size // port.shape[1], on_host(built[f"stream{number}_run"])
        window = empty = bytes([port.zero_point & 255]) * port.size
        for count in [stride, stride, 2 * stride, 1, 0, stride, 99, "new", stride, "reset", stride]:
            given = None
            if count == "new":
                window = given = rng.randbytes(port.size)
            elif count == "reset":
                built[f"stream{number}_reset"]()
                window = empty
            else:
                frames = rng.randbytes(count * frame)
                built[f"stream{number}_push"](frames, count)
                window = (window + frames)[-port.size :]
            assert call(given, len(loaded.output)) == run_oracle(tflite, window)


def test_published_wake_word_and_float_edged_models(tmp_path, shared):
    paths = ["stateful/okay_nabu.json", "more/imu_magic_wand_floatio.tflite"]
    paths = [shared / "models" / path for path in paths]
    for path in paths:
        assert main(["export", str(path), "-o", str(tmp_path)]) == 0
    built = load(tmp_path)
    for path in paths:
        tflite = path.with_suffix(".tflite").read_bytes()
        records = random_records(tflite, 30)
        results = run_records(load_model(path), records, on_host(built[f"{path.stem}_run"]))
        assert results == run_oracle(tflite, records)


def test_micro_speech_is_small_and_quick_on_a_cortex_m0plus(tmp_path, shared):
    path = shared / "models/core/micro_speech_quantized.tflite"
    export(load_model(path), "net", tmp_path)
    (features,) = (shared / "audio/features").glob("no[._]*49x40.i8")
    expected = run_oracle(path.read_bytes(), features.read_bytes())
    assert on_host(load(tmp_path).net_run)(features.read_bytes(), 4) == expected
    costs, result = {}, tmp_path / "result"
    for cpu in ("rv32", "m0plus"):
        program = export_bench.link(tmp_path, cpu)
        options = ["--write", "input", features, "--dump", "output", result]
        costs[cpu] = export_bench.count(shared / "tools/cycles", program, cpu, *options)
        assert result.read_bytes() == expected
    assert export_bench.code_bytes(program) <= 8192
    assert costs["m0plus"] <= 1_070_000


LABELS = ['a"b\\', "*/ x ??/", "新\n#error", "%s {{ name }}"]
PROGRAM = """
#include <stdio.h>
int main(void) {
    const float readings[] = {12, -4, 90, 7, 0.5f, -33};
    printf("%.9g", first_result(readings));
    for (int i = 0; i < NET_LABEL_COUNT; i++) printf("|%s", net_labels[i]);
}
"""


@pytest.mark.parametrize("system", ["make", "cmake"])
def test_the_headers_example_runs_with_each_build_file_and_text_stays_text(tmp_path, system):
    net = TfliteBuilder(2)
    tflite = net.build(net.dense(net.input((1, 2, 3), scale=0.25, zero_point=3), 4))
    graph, folder = import_bytes(tflite), tmp_path / "my folder"
    graph.inputs[0].name, graph.outputs[0].name = LABELS[2], LABELS[0]
    graph.meta = {"labels": LABELS, "normalization": {"bias": [-10, 0, 2], "scale": [1, 2, 0.5]}}
    export(compile_graph(graph), "net", folder)
    header = (folder / "net.h").read_text(encoding="utf-8")
    example = re.sub("(?m)^//", "", header[header.index("Example:") + 8 : header.index("#ifndef")])
    if system == "make":
        run("make", "CFLAGS=-O0 -Wall -Wextra -pedantic -Werror", cwd=folder)
        (tmp_path / "main.cpp").write_text(example + PROGRAM)
        run("c++", "main.cpp", f"-I{folder}", folder / "libnn8.a", "-o", "main", cwd=tmp_path)
    else:
        (tmp_path / "main.c").write_text(example + PROGRAM)
        (tmp_path / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.13)\nproject(main C)\n"
            'add_subdirectory("my folder" objects)\n'
            "add_executable(main main.c)\ntarget_link_libraries(main PRIVATE nn8 m)\n"
        )
        run("cmake", ".", cwd=tmp_path)
        run("cmake", "--build", ".", cwd=tmp_path)
    real, *labels = run(tmp_path / "main").split("|")
    assert labels == LABELS
    # The normalised readings are 2, -8, 46, -3, 1 and -15.5.
    score = np.frombuffer(run_oracle(tflite, np.int8([11, -29, 127, -9, 7, -59]).tobytes()), "b")[0]
    port = graph.outputs[0]
    assert float(real) == pytest.approx((int(score) - port.zero_point) * port.scale, 1e-6)
    linked = run("nm", tmp_path / "main")
    assert "nn8_dense_layer" in linked
    assert not re.search(r"nn8_(convolution|depthwise|softmax|repair|run)\b", linked)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["", "9lives", "my-net", "../up", "nn8_x", "Signal", "né", "KWS"])
def test_a_bad_name_is_refused(tmp_path, capsys, name):
    assert main(["export", "kws", "-o", str(tmp_path)]) == 0
    before = snapshot(tmp_path)
    assert main(["export", "kws", "--name", name, "-o", str(tmp_path)]) == 1
    assert "name" in capsys.readouterr().err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("file", ["Makefile", "kws.c", "nn8/walk.c"])
def test_the_users_files_are_replaced_only_by_force(tmp_path, capsys, file):
    (tmp_path / "nn8").mkdir()
    (tmp_path / file).write_text("mine")
    assert main(["export", "kws", "-o", str(tmp_path)]) == 1
    assert file in capsys.readouterr().err
    assert snapshot(tmp_path) == {tmp_path / file: b"mine"}
    assert main(["export", "kws", "-o", str(tmp_path), "--force"]) == 0
    assert (tmp_path / file).read_text() != "mine"


def test_another_release_replaces_the_engine_and_its_leftovers(tmp_path, monkeypatch):
    old = library.library_files() | {"nn8/gone.c": b"old", "nn8/walk.c": b"old"}
    with monkeypatch.context() as patch:
        patch.setattr("nn8_host.export.library_files", lambda: old)
        export(make_case("", probe().tflite).model, "net", tmp_path / "a")
    for folder in "ab":
        export(load_model("kws"), "net", tmp_path / folder)
    one, other = ({p.name: data for p, data in snapshot(tmp_path / f).items()} for f in "ab")
    assert one == other
    assert len({path.stem for path in sources(tmp_path / "a")}) == len(sources(tmp_path / "a"))
    originals = snapshot(library.engine_sources()).values()
    copies = [data for p, data in snapshot(tmp_path / "a/nn8").items() if p.suffix != ".json"]
    assert all(data in originals for data in copies)


@pytest.mark.slow
def test_a_wheel_carries_all_that_export_needs(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = "from nn8_host import cli; print(cli.__file__); cli.main(['export', 'kws', '-o', 'a'])"
    output = run(sys.executable, "-c", script, cwd=tmp_path, env={"PYTHONPATH": "site"})
    assert output.startswith(str(tmp_path / "site"))
    export(load_model("kws"), "kws", tmp_path / "b")
    one, other = (json.loads((tmp_path / f / "nn8/exported.json").read_text()) for f in "ab")
    assert one == other
