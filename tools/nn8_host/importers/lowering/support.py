"""Which layers can be lowered, and what to tell the user about those that cannot."""

from nn8_host.errors import Refusal
from nn8_host.importers.lowering import (
    activations,
    convolutions,
    elementwise,
    floats,
    movement,
    reductions,
    shapes,
    state,
)
from nn8_host.importers.lowering.builder import Lowering
from nn8_host.importers.network import Layer, Network

_ARITHMETIC = {
    **convolutions.LOWERINGS,
    **reductions.LOWERINGS,
    **elementwise.LOWERINGS,
    **activations.LOWERINGS,
}
LOWERINGS = {
    **_ARITHMETIC,
    **movement.LOWERINGS,
    **floats.LOWERINGS,
    **shapes.LOWERINGS,
    **state.LOWERINGS,
}

Problems = dict[tuple[str, str], list[str]]  # The layers' names, for each cause and remedy.
FLOAT_MODEL = ("it computes in float", "make it int8 with `nn8 quantize MODEL --data SAMPLES`")

_INDEX_TYPES = {"int32", "int64"}
_LAYERS_NAMED = 4
_FULL_INT8 = (
    "export from the original with a representative_dataset and "
    "supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]"
)
_RECURRENT = "recurrent layers run only unrolled: export a GRU or LSTM with unroll=True"
_REMEDIES = {
    "LSTM": _RECURRENT,
    "RNN": _RECURRENT,
    "GRU": _RECURRENT,
    "WHILE": _RECURRENT,
    "QLinear": "quantise the float model in QDQ form, as `nn8 quantize` does",
    "Integer": "quantise the float model statically, as `nn8 quantize` does",
    "DynamicQuantize": "quantise the float model statically, as `nn8 quantize` does",
    "SVDF": "use a depthwise and a pointwise convolution in its place",
    "'Flex": "it needs all of TensorFlow: export without SELECT_TF_OPS, replacing what then fails",
    "custom operator": "take it out of the model and do that step in your own code",
    "RESIZE_BILINEAR": 'use interpolation="nearest"',
}


def lowering_for(layer: Layer) -> Lowering | None:
    if all(tensor.type in _INDEX_TYPES for tensor in layer.inputs + layer.outputs):
        return shapes.INTEGER_LOWERINGS.get(layer.operator) or LOWERINGS.get(layer.operator)
    return LOWERINGS.get(layer.operator)


def check_operators(network: Network) -> None:
    refuse(_unknown_operators(network))


def check_supported(network: Network) -> None:
    """Refuse with everything that stands in the way, so that one new export is enough."""
    problems = _unknown_operators(network)
    computed = [tensor for layer in network.layers for tensor in layer.outputs]
    is_float = not any(tensor.type == "int8" for tensor in computed + network.inputs)
    for layer in network.setup + network.layers:
        wrong = lowering_for(layer) and _wrong_type(layer)
        if wrong in ("float32", "float16") and is_float:
            key = FLOAT_MODEL
        elif wrong == "float32":
            key = ("some layers are left in float", _FULL_INT8)
        elif wrong:
            key = (f"{wrong} tensors are not supported", _FULL_INT8)
        else:
            continue
        problems.setdefault(key, []).append(layer.name)
    refuse(problems)


def _unknown_operators(network: Network) -> Problems:
    problems: Problems = {}
    for layer in network.setup + network.layers:
        if lowering_for(layer) is None:
            problems.setdefault(unsupported(layer.operator), []).append(layer.name)
    return problems


def unsupported(operator: str) -> tuple[str, str]:
    found = (text for word, text in _REMEDIES.items() if word in operator)
    remedy = next(found, "replace it with operators from docs/operators.md")
    return f"{operator} is not supported", remedy


def refuse(problems: Problems) -> None:
    lines = []
    for (cause, advice), names in problems.items():
        more = f" and {len(names) - _LAYERS_NAMED} more" if names[_LAYERS_NAMED:] else ""
        where = f"layer{'s' if names[1:] else ''} {', '.join(names[:_LAYERS_NAMED])}{more}"
        lines.append(f"\n  {cause} ({where}); {advice}")
    if lines:
        raise Refusal("this model cannot run:" + "".join(lines))


def _wrong_type(layer: Layer) -> str | None:
    """The first type that this layer's lowering cannot take."""
    operator, tensors, allowed = layer.operator, layer.inputs + layer.outputs, {"int8"}
    if lowering_for(layer) in shapes.INTEGER_LOWERINGS.values():
        return None
    if operator == "TRANSPOSE_CONV":
        tensors = layer.inputs[1:3] + layer.outputs
    elif operator in convolutions.LOWERINGS:
        tensors = layer.inputs[:2] + layer.outputs
    elif operator.startswith("ARG_"):
        tensors, allowed = layer.inputs[:1], {"int8", "float32"}
    elif operator in reductions.LOWERINGS:
        tensors = layer.inputs[:1] + layer.outputs
    elif operator in state.LOWERINGS:
        allowed = {"int8", "resource"}
    elif operator in floats.FUNCTIONS:
        allowed = {"float32"}
    elif operator == "QUANTIZE":
        allowed = {"int8", "uint8", "float32"}
    elif operator == "DEQUANTIZE":
        tensors, allowed = layer.inputs, {"int8", "uint8"}
    elif operator not in _ARITHMETIC:
        allowed = {"int8", "uint8", "float32", "none", *_INDEX_TYPES}
    return next((tensor.type for tensor in tensors if tensor.type not in allowed), None)
