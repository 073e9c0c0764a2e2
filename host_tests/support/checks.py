"""Runs a graph through the compiler and the python back end, in this process."""

import io

import nn8
from nn8_host.compiler import compile_graph
from nn8_host.importers import import_bytes

from support.oracle import random_records, run_oracle


def run_graph(graph, records):
    model, file = nn8.Model(compile_graph(graph), "python"), io.BytesIO(records)
    results = b""
    while all(file.readinto(tensor) for tensor in model.inputs):
        model.run()
        results += b"".join(map(bytes, model.outputs))
    return results


def exact_operations(tflite, records=None):
    """Check a model against the oracle, and give the operations that it became."""
    graph, records = import_bytes(tflite), records or random_records(tflite)
    assert run_graph(graph, records) == run_oracle(tflite, records)
    return graph.operations
