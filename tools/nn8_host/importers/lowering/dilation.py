"""Keras writes a dilated convolution as SPACE_TO_BATCH_ND, a plain one, BATCH_TO_SPACE_ND.

One dilated convolution gives the same bytes without the copies, and can be streamed.
"""

from dataclasses import replace

from nn8_host.importers.network import Layer, Tensor, constant


def restore_dilations(layers: list[Layer]) -> list[Layer]:
    """The layers that this leaves unused are dropped later, with all other dead ones."""
    writers = {tensor: layer for layer in layers for tensor in layer.outputs}
    return [new for layer in layers for new in _dilated(layer, writers) or [layer]]


def _dilated(last: Layer, writers: dict[Tensor, Layer]) -> list[Layer] | None:
    def before(layer: Layer | None, *operators: str) -> Layer | None:
        writer = writers.get(layer.inputs[0]) if layer and layer.inputs else None
        return writer if writer and writer.operator in operators else None

    if last.operator != "BATCH_TO_SPACE_ND":
        return None
    squeeze = before(last, "RESHAPE", "SQUEEZE")
    convolution = before(squeeze or last, "CONV_2D", "DEPTHWISE_CONV_2D")
    expand = before(convolution, "RESHAPE", "EXPAND_DIMS")
    first = before(expand or convolution, "SPACE_TO_BATCH_ND")
    if not (convolution and first and _is_plain(convolution)):
        return None
    arguments = [t.data for t in first.inputs[1:] + last.inputs[1:] if t.data is not None]
    if len(arguments) != 4:
        return None
    blocks, padding, last_blocks, crops = arguments
    is_1d = bool(expand and squeeze and _adds_row(expand) and _drops_row(squeeze))
    axes = 1 if is_1d else 2
    is_alike = blocks.tolist() == last_blocks.tolist() and padding.shape == crops.shape == (axes, 2)
    if not is_alike or (not is_1d and (expand or squeeze)) or (padding < crops)[:, 0].any():
        return None
    dilations = [1, *blocks.ravel().tolist()][-2:]
    options = {
        **convolution.options,
        **dict(zip(("dilation_h_factor", "dilation_w_factor"), dilations, strict=False)),
        "padding": [[0, 0], *(padding - crops).tolist()][-2:],
    }
    image, result = convolution.inputs[0].like(), convolution.outputs[0].like()
    new_axes = [1] if is_1d else []
    return [
        Layer(first.name, "EXPAND_DIMS", [first.inputs[0], constant(new_axes)], [image]),
        replace(
            convolution, inputs=[image, *convolution.inputs[1:]], outputs=[result], options=options
        ),
        Layer(last.name, "SQUEEZE", [result], last.outputs, {"squeeze_dims": (1,)})
        if is_1d
        else Layer(last.name, "EXPAND_DIMS", [result, constant([])], last.outputs),
    ]


def _is_plain(layer: Layer) -> bool:
    names = ("stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor")
    is_dense = all(layer.option(name, 1) == 1 for name in names)
    return is_dense and layer.option("padding") == "VALID" and len(layer.outputs) == 1


def _adds_row(layer: Layer) -> bool:
    shape = layer.inputs[0].shape
    return layer.outputs[0].shape == (*shape[:1], 1, *shape[1:])


def _drops_row(layer: Layer) -> bool:
    shape = layer.outputs[0].shape
    return layer.inputs[0].shape == (*shape[:1], 1, *shape[1:])
