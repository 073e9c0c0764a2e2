"""Changes to a .tflite around ai-edge-quantizer, for what it does not do itself."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_quantizer.utils import tfl_flatbuffer_utils

_OPERATOR, _TYPE = schema.BuiltinOperator, schema.TensorType

# It leaves the operators on the right in float. Each has the same rule for its scales as the one
# on the left, which it knows, and so goes by that name while the model is quantised.
_STAND_INS = {
    "UNPACK": "EXPAND_DIMS SQUEEZE SPLIT_V TILE REVERSE_V2 DEPTH_TO_SPACE REDUCE_MAX RELU6 "
    "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND",
    "HARD_SWISH": "LEAKY_RELU ABS",
    "MUL": "PRELU",
    "MAXIMUM": "MINIMUM",
}
_STAND_IN_CODES = {
    getattr(_OPERATOR, name): getattr(_OPERATOR, known)
    for known, names in _STAND_INS.items()
    for name in names.split()
}


def unpacked(data: bytes) -> Any:
    model = schema.ModelT.InitFromPackedBuf(data)
    for code in model.operatorCodes:
        code.builtinCode = max(code.builtinCode, code.deprecatedBuiltinCode)
    for buffer in model.buffers:
        if buffer.offset > 1:
            buffer.data = np.frombuffer(data, np.uint8, buffer.size, buffer.offset)
            buffer.offset = buffer.size = 0
    return model


def prepared(data: bytes) -> bytes:
    """All float, even if the weights were int8 or float16, and with a name for each tensor."""
    model = unpacked(data)
    graph, names = model.subgraphs[0], set()
    for signature in (model.signatureDefs or [])[:1]:
        for entry in signature.inputs:
            graph.tensors[entry.tensorIndex].name = entry.name
    for number, tensor in enumerate(graph.tensors):
        name = (tensor.name or b"").decode(errors="replace")
        name = name if name and name not in names else f"{name}:tensor {number}"
        names.add(name)
        tensor.name = name.encode()
        if tensor.type in (_TYPE.INT8, _TYPE.FLOAT16):
            reals = np.frombuffer(_reals(model, tensor).tobytes(), np.uint8)
            tensor.type, tensor.buffer = _TYPE.FLOAT32, len(model.buffers)
            model.buffers.append(schema.BufferT(reals))
        tensor.quantization = schema.QuantizationParametersT()
    for operator in list(graph.operators):
        if model.operatorCodes[operator.opcodeIndex].builtinCode == _OPERATOR.DEQUANTIZE:
            graph.tensors[operator.outputs[0]].buffer = graph.tensors[operator.inputs[0]].buffer
            graph.operators.remove(operator)
    model.signatureDefs = model.signatureDefs or []
    return _packed(model)


def with_stand_ins(data: bytes) -> Any:
    model = tfl_flatbuffer_utils.read_model(bytearray(data))
    for code in model.operatorCodes:
        code.builtinCode = _STAND_IN_CODES.get(code.builtinCode, code.builtinCode)
    return model


def without_stand_ins(quantized: bytes, original: bytes) -> bytes:
    model, codes = unpacked(quantized), unpacked(original).operatorCodes
    model.operatorCodes[: len(codes)] = codes
    return _packed(model)


def _reals(model: Any, tensor: Any) -> Any:
    stored, held = model.buffers[tensor.buffer].data, tensor.quantization
    if tensor.type == _TYPE.FLOAT16:
        return stored.view("<f2").astype("<f4")
    turned = np.moveaxis(stored.view("i1").reshape(tensor.shape), held.quantizedDimension, -1)
    reals = (turned - held.zeroPoint) * held.scale
    return np.moveaxis(reals, -1, held.quantizedDimension).astype("<f4")


def _packed(model: Any) -> bytes:
    for code in model.operatorCodes:  # Some readers look only at the old field.
        last = _OPERATOR.PLACEHOLDER_FOR_GREATER_OP_CODES
        code.deprecatedBuiltinCode = min(code.builtinCode, last)
    used = {tensor.buffer for graph in model.subgraphs for tensor in graph.tensors}
    used |= {entry.buffer for entry in model.metadata or []}
    model.buffers = [b if i in used else schema.BufferT() for i, b in enumerate(model.buffers)]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
