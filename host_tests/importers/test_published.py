import pytest
from nn8_host.compiler import compile_graph
from nn8_host.importers import import_model
from nn8_host.running import run_records
from support.oracle import random_records, run_oracle


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
def test_makers_models_equal_the_oracle(shared, unix, backend):
    paths = sorted((shared / "models/more").glob("*.tflite"))
    assert paths
    for path in paths:
        records = random_records(path.read_bytes(), 1 if backend == "python" else 8)
        ours = run_records(compile_graph(import_model(path)), records, unix, backend)
        assert ours == run_oracle(path.read_bytes(), records), path.name
