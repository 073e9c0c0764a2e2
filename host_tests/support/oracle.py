"""TensorFlow Lite Micro, whose bytes nn8 must give."""

import numpy as np
from tflite_micro.python.tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

ARENA_BYTES = 1 << 22


class Oracle:
    """One interpreter; state carries from call to call."""

    def __init__(self, tflite):
        graph = schema.Model.GetRootAs(tflite).Subgraphs(0)
        self.interpreter = runtime.Interpreter.from_bytes(bytes(tflite), arena_size=ARENA_BYTES)
        self.inputs = [self.interpreter.get_input_details(i) for i in range(graph.InputsLength())]
        self.output_count = graph.OutputsLength()
        self.record = np.dtype([("", d["dtype"], tuple(d["shape"])) for d in self.inputs])

    def __call__(self, *inputs):
        for index, values in enumerate(inputs):
            self.interpreter.set_input(np.array(values, order="C"), index)
        self.interpreter.invoke()
        return [self.interpreter.get_output(index).copy() for index in range(self.output_count)]


def run_oracle(tflite, records):
    """The output records for input records, both laid out as `nn8 run` has them."""
    oracle = Oracle(tflite)
    rows = np.frombuffer(records, oracle.record)
    return b"".join(output.tobytes() for row in rows for output in oracle(*row))


def random_records(tflite, count=3, seed=0):
    """Uniform bytes for integer inputs; for float ones, normal values of several sizes."""
    rng, layout = np.random.default_rng(seed), Oracle(tflite).record
    records = np.frombuffer(bytearray(rng.bytes(count * layout.itemsize)), layout)
    for name in layout.names:
        if (field := records[name]).dtype == np.float32:
            field[...] = rng.normal(size=field.shape) * 10 ** rng.uniform(-1, 1.5, field.shape)
    return records.tobytes()
