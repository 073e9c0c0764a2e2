"""Resource variables: bytes that last from one inference to the next."""

from nn8_host.errors import Refusal
from nn8_host.graph import Buffer
from nn8_host.importers.lowering.builder import Builder, Lowering
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer, Tensor


def handle(builder: Builder, layer: Layer) -> View:
    name = (layer.option("container") or b"") + (layer.option("shared_name") or b"")
    builder.variable_names[layer.outputs[0]] = name.decode(errors="replace")
    return View.of(0).broadcast(layer.outputs[0].shape)


def read(builder: Builder, layer: Layer) -> View:
    """A copy, since the variable may be assigned while the value is still needed."""
    result = builder.blank(layer.outputs[0].shape)
    builder.copy(_variable(builder, layer.inputs[0], layer.outputs[0]), result)
    return result


def assign(builder: Builder, layer: Layer) -> list[View]:
    variable, value = _variable(builder, *layer.inputs), layer.inputs[1]
    if builder.is_setup:
        builder.buffer(variable).data = builder.buffer(View.of(builder.constant(value))).data
    else:
        builder.copy(builder.view(value), variable)
    return []


def _variable(builder: Builder, resource: Tensor, value: Tensor) -> View:
    name = builder.variable_names[resource]
    if name not in builder.variables:
        builder.count_constant(value.size)
        builder.variables[name] = Buffer(name, value.size, bytes(value.size), is_state=True)
    if builder.variables[name].size != value.size:
        raise Refusal(f"the variable {name!r} changes its size")
    return View.whole(builder.variables[name], value.shape)


LOWERINGS: dict[str, Lowering] = {
    "VAR_HANDLE": handle,
    "READ_VARIABLE": read,
    "ASSIGN_VARIABLE": assign,
}
