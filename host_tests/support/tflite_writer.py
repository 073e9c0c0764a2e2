"""Plain tensors and operators, and the .tflite file that holds them."""

from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema


@dataclass(eq=False)
class Tensor:
    shape: tuple
    type: str = "int8"
    scale: object = None  # One, or one for each channel along `axis`.
    zero_point: int = 0
    data: object = None
    axis: int = 0
    samples: object = None  # Its values on the calibration inputs, where they are known.

    def like(self, shape):
        return Tensor(tuple(shape), self.type, self.scale, self.zero_point)


@dataclass
class Operator:
    name: str
    inputs: list
    outputs: list
    options: object = None


@dataclass
class Subgraph:
    inputs: list = field(default_factory=list)
    outputs: list = field(default_factory=list)
    operators: list = field(default_factory=list)


def options(table, **fields):
    """Such as options("Softmax", beta=1.0)."""
    result = getattr(schema, f"{table}OptionsT")()
    for name, value in fields.items():
        assert hasattr(result, name), name
        setattr(result, name, value)
    return result


def constant(values, type="int32", scale=None, zero_point=0, axis=0):
    data = np.array(values, type)
    return Tensor(data.shape, type, scale, zero_point, data, axis)


def fused(activation):
    return {"fusedActivationFunction": getattr(schema.ActivationFunctionType, activation)}


def serialize(*subgraphs):
    model = schema.ModelT(version=3, buffers=[schema.BufferT()], operatorCodes=[], subgraphs=[])
    names = list(dict.fromkeys(op.name for graph in subgraphs for op in graph.operators))
    for name in names:
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        custom = name if code == schema.BuiltinOperator.CUSTOM else None
        model.operatorCodes.append(schema.OperatorCodeT(min(code, 127), custom, builtinCode=code))
    for graph in subgraphs:
        model.subgraphs.append(_subgraph(graph, names, model.buffers))
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _subgraph(graph, names, buffers):
    numbers = {}

    def numbered(tensors):
        return [-1 if t is None else numbers.setdefault(t, len(numbers)) for t in tensors]

    result = schema.SubGraphT([], numbered(graph.inputs), numbered(graph.outputs), [])
    for operator in graph.operators:
        table = schema.OperatorT(names.index(operator.name))
        table.inputs, table.outputs = numbered(operator.inputs), numbered(operator.outputs)
        if operator.options:
            kind = type(operator.options).__name__.removesuffix("T")
            table.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            table.builtinOptions = operator.options
        result.operators.append(table)
    for tensor, number in numbers.items():
        kind = getattr(schema.TensorType, tensor.type.upper())
        table = schema.TensorT(list(tensor.shape), kind, name=f"t{number}")
        if tensor.data is not None:
            table.buffer = len(buffers)
            buffers.append(schema.BufferT(np.frombuffer(tensor.data.tobytes(), np.uint8)))
        if tensor.scale is not None:
            scales = np.atleast_1d(tensor.scale).astype(np.float32)
            table.quantization = schema.QuantizationParametersT(
                scale=scales,
                zeroPoint=np.full(len(scales), tensor.zero_point, np.int64),
                quantizedDimension=tensor.axis,
            )
        result.tensors.append(table)
    return result
