"""A model's layers, tensors and sizes, as `nn8 info --json` gives them."""

from typing import Any

from nn8 import layout
from nn8.loader.check import needs
from nn8.loader.file import File
from nn8.loader.ports import Port

from nn8_host.models import Layer, layers, open_model

_KINDS = (
    "convolution narrow_convolution depthwise max_pool average_pool sum add subtract multiply prelu"
    " minimum maximum lookup softmax arg_max quantize dequantize move copy slide"
)
KIND_NAMES = {getattr(layout, name.upper()): name for name in _KINDS.split()}
SPACE_NAMES = layout.Header._fields[-5:]


def computed(layer: Layer, frames: int) -> list[int]:
    """The lengths of the runs of items that are computed after a push of `frames`, 0 for none."""
    items, keep = layer.step.items, layer.keep
    if not keep or not frames or frames % keep.period:
        return [items]
    kept = keep.last - keep.first - frames // keep.period * keep.rate
    if kept <= 0:
        return [items]
    return [length for length in (keep.first, items - keep.first - kept) if length]


def macs(model_layers: list[Layer], frames: int = 0) -> int:
    return sum(one.macs * sum(computed(one, frames)) // one.step.items for one in model_layers)


def _tensor(port: Port) -> dict[str, Any]:
    names = ("name", "shape", "type", "scale", "zero_point")
    return {name: getattr(port, name) for name in names} | {"bytes": port.size}


def _layer(layer: Layer) -> dict[str, Any]:
    step = layer.step
    _, other, result, _ = needs(step)
    shape = [result]
    if step.kind <= layout.SUM:
        row = step.out_width * step.out_channels
        shape = [result // row, step.out_width, step.out_channels]
    return {
        "name": layer.name,
        "kind": KIND_NAMES[step.kind],
        "shape": shape,
        "macs": layer.macs,
        "weight_bytes": other if step.other % layout.SPACES == layout.CONSTANTS else 0,
    }


def _kept_bytes(model_layers: list[Layer]) -> int:
    """The results, and the copy of the window, that stay in RAM from one run to the next."""
    return sum(
        layout.whole_words(needs(layer.step)[2])
        for layer in model_layers
        if layer.step.kind == layout.SLIDE or (layer.keep and layer.keep.item_bytes)
    )


def summarise(data: bytes) -> dict[str, Any]:
    model, header, model_layers = open_model(data), File(data).header, layers(data)
    spaces = {name: getattr(header, name) for name in SPACE_NAMES}
    summary = {
        "macs": macs(model_layers),
        "file_bytes": len(data),
        "ram_bytes": sum(spaces.values()),
        "spaces": spaces,
        "inputs": [_tensor(port) for port in model.input_info],
        "outputs": [_tensor(port) for port in model.output_info],
        "layers": [_layer(layer) for layer in model_layers],
        "meta": model.meta,
        "stream": None,
    }
    if model.stream_stride:
        summary["stream"] = {
            "stride": model.stream_stride,
            "macs": macs(model_layers, model.stream_stride),
            "kept_bytes": _kept_bytes(model_layers),
        }
    return summary
