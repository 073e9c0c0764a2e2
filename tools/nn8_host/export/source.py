"""A model's header and source."""

import json
import math
import re
import struct
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np
from nn8 import layout
from nn8.loader.file import File
from nn8.loader.ports import Port

from nn8_host.errors import Refusal
from nn8_host.export.calls import calls
from nn8_host.export.library import TEMPLATES
from nn8_host.models import layers

_C_TYPES = {"int8": "int8_t", "uint8": "uint8_t", "float32": "float", "int32": "int32_t"}
_SPACE_NAMES = ("arena", "state", "uint8s", "floats", "int32s")
# With the folder on the include path, NAME.h would hide one of these.
_SYSTEM_HEADERS = (
    "alloca assert complex ctype endian errno fcntl features fenv float inttypes limits locale "
    "malloc math memory sched setjmp signal stdarg stdatomic stdbool stddef stdint stdio stdlib "
    "string strings threads time unistd wchar wctype"
)


@dataclass
class Tensor:
    """An input or output. `number` tells it from others, and is empty if there are none."""

    number: str
    name: str
    type: str
    shape: list[int]
    bytes: int
    operand: int
    scale: float | None
    zero_point: int


def model_files(model: bytes, name: str) -> dict[str, bytes]:
    _check_name(name)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"literal": _literal, "remark": _remark, "real": _real}
    environment.filters["product"] = math.prod
    try:
        facts = _facts(model) | {"name": name, "NAME": name.upper()}
        return {
            name + suffix: environment.get_template(f"model{suffix}.jinja").render(facts).encode()
            for suffix in (".h", ".c")
        }
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise Refusal(f"the model's description is damaged ({error}): convert it again") from error


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,47}", name):
        raise Refusal(
            f"{name!r} cannot be a name in C: give --name up to 48 letters, digits and "
            "underscores, starting with a letter"
        )
    if re.match("nn8(_|$)", name.lower()) or name.lower() in _SYSTEM_HEADERS.split():
        raise Refusal(f"the name {name} belongs to the engine or the C library: choose another")


def _facts(model: bytes) -> dict[str, Any]:
    file = File(model)
    header, meta = file.header, file.meta
    run = calls(file.run_steps, layout.HEADER_WORDS)
    reset = calls(file.reset_steps, layout.HEADER_WORDS + header.run_words)
    names = [layer.name for layer in layers(model)]
    inputs, outputs = (
        _tensors([Port(entry, file.sizes) for entry in meta[side]])
        for side in ("inputs", "outputs")
    )
    frame_bytes, stride = map(int, meta.get("window", (0, 0)))
    normalization = meta.get("normalization")
    sizes = file.sizes[layout.ARENA : layout.SCRATCH]
    padded = model.ljust(layout.whole_words(len(model)), b"\0")
    return {
        "version": header.version,
        "words": [f"{word:#010x}" for (word,) in struct.iter_unpack("<I", padded)],
        "spaces": {name: (size + 3) // 4 for name, size in zip(_SPACE_NAMES, sizes, strict=True)},
        "run": list(zip(run, names, strict=True)),
        "reset": reset,
        "repaired": sorted({call.kernel for call in run + reset if call.repaired}),
        "slides": any(call.kernel == "slide_window" for call in run),
        "inputs": inputs,
        "outputs": outputs,
        "frame_bytes": frame_bytes,
        "frame_size": frame_bytes * math.prod(inputs[0].shape) // inputs[0].bytes,
        "stride": stride,
        "labels": [str(label) for label in meta.get("labels", ())],
        "normalization": normalization and (normalization["bias"], normalization["scale"]),
        "audio": {key: json.dumps(meta[key]) for key in ("frontend", "listener") if key in meta},
    }


def _tensors(ports: list[Port]) -> list[Tensor]:
    return [
        Tensor(
            str(index) if len(ports) > 1 else "",
            str(port.name),
            _C_TYPES[port.type],
            [int(size) for size in port.shape],
            port.size,
            int(port.operand),
            port.scale if port.item_bytes == 1 else None,
            int(port.zero_point),
        )
        for index, port in enumerate(ports)
    ]


def _literal(text: str) -> str:
    """A string in any compiler's character set. A question mark could start a trigraph."""
    escaped = re.sub(
        rb'[^ -~]|["\\?]', lambda found: b"\\%03o" % found[0][0], text.encode(errors="replace")
    )
    return f'"{escaped.decode()}"'


def _remark(text: str) -> str:
    """Text for a // comment, which it can neither end nor continue on the next line."""
    return "".join(c if c.isprintable() and c != "\\" else " " for c in text).replace("??", "? ?")


def _real(value: float) -> str:
    if not abs(value) <= float(np.finfo(np.float32).max):
        raise ValueError(f"{value} is no float")
    return str(np.float32(value)) + "f"
