"""One small network with the oracle's answer, for checking an installation from end to end."""

import functools
from dataclasses import dataclass

from support.oracle import random_records, run_oracle
from support.random_models import random_graph

KINDS = ["convolution", "depthwise", "dense"]


@dataclass(frozen=True)
class Probe:
    tflite: bytes
    record: bytes
    expected: bytes

    def script(self, path, backend=None):
        """Prints the back end and whether the model at `path` gave the oracle's answer."""
        return f"""
import nn8
model = nn8.Model({path!r}, {backend!r})
model.run({self.record!r})
print(model.backend, b"".join(bytes(view) for view in model.outputs) == {self.expected!r})
"""


@functools.cache
def probe():
    tflite = random_graph(1, KINDS, layers=3)
    record = random_records(tflite, count=1)
    expected = run_oracle(tflite, record)
    assert len(set(expected)) > 10
    return Probe(tflite, record, expected)
