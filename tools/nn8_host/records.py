"""Files of a model's inputs and outputs: raw records, .npy for one tensor, .npz for several."""

import io
import math
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from nn8.loader.ports import Port

from nn8_host.errors import Refusal


def _as_rows(array: Any, port: Port, path: Path) -> Any:
    """The array as bytes, a row for each record."""
    wanted = [length for length in port.shape if length > 1]
    given = [length for length in array.shape if length > 1]
    count = math.prod(port.shape)
    is_flat = array.ndim <= 2 and array.size % count == 0 and given[-1:] in ([count], [array.size])
    if not array.size or not (is_flat or wanted in (given, given[1:])):
        raise Refusal(
            f"{path} has shape {list(array.shape)}, but {port.name} takes {list(port.shape)},"
            " or any number of those along a first axis"
        )
    dtype = np.dtype(port.type).newbyteorder("<")
    if array.dtype.kind not in "biuf":
        raise Refusal(f"{path} holds {array.dtype}, not numbers")
    with np.errstate(all="ignore"):
        converted = np.ascontiguousarray(array, dtype)
    if port.type != "float32" and (array.dtype.kind == "f" or (converted != array).any()):
        raise Refusal(
            f"{path} holds {array.dtype} from {array.min()} to {array.max()}, but {port.name} takes"
            f" {port.type}: store round(value / {port.scale:.9g}) + {port.zero_point} as that type"
        )
    return converted.reshape(-1, count).view(np.uint8)


def _read_arrays(path: Path, data: bytes, ports: Sequence[Port]) -> list[Any]:
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise Refusal(f"{path} is not a numpy file of numbers: {error}") from error
    if len(ports) == len(arrays) == 1:
        return list(arrays.values())
    for names in ([port.name for port in ports], [f"arr_{i}" for i in range(len(ports))]):
        if set(names) == set(arrays):
            return [arrays[name] for name in names]
    names = [port.name for port in ports]
    raise Refusal(f"{path} must be an .npz with an array for each input: {names}")


def read_records(path: Path, ports: Sequence[Port]) -> bytes:
    data = path.read_bytes()
    if path.suffix.lower() in (".npy", ".npz") or data.startswith(b"\x93NUMPY"):
        arrays = _read_arrays(path, data, ports)
        rows = [_as_rows(array, port, path) for array, port in zip(arrays, ports, strict=True)]
        if len({len(part) for part in rows}) > 1:
            raise Refusal(f"the arrays in {path} hold different numbers of records")
        return np.hstack(rows).tobytes()
    size = sum(port.size for port in ports)
    if not data or len(data) % size:
        tensors = ", ".join(f"{port.type} {list(port.shape)}" for port in ports)
        raise Refusal(f"{path} has {len(data)} bytes, but each record takes {size}: {tensors}")
    return data


def check_output_name(path: Path, ports: Sequence[Port]) -> None:
    if path.suffix.lower() == ".npy" and len(ports) > 1:
        raise Refusal(f"the model has {len(ports)} outputs, so write an .npz or a raw file")


def encode_records(path: Path, ports: Sequence[Port], records: bytes) -> bytes:
    """What to write to `path`. In arrays the records take the place of a batch of one."""
    suffix = path.suffix.lower()
    if suffix not in (".npy", ".npz"):
        return records
    rows = np.frombuffer(records, np.uint8).reshape(-1, sum(port.size for port in ports))
    parts = np.hsplit(rows, np.cumsum([port.size for port in ports])[:-1])
    arrays = {}
    for i, (port, part) in enumerate(zip(ports, parts, strict=True)):
        shape = port.shape[1:] if port.shape[:1] == (1,) else port.shape
        name = f"{port.name}_{i}" if port.name in arrays else port.name
        arrays[name] = part.copy().view(port.type).reshape(-1, *shape)
    file = io.BytesIO()
    if suffix == ".npy":
        np.save(file, *arrays.values())
    else:
        np.savez(file, **arrays)
    return file.getvalue()
