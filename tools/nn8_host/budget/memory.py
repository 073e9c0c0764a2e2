"""The heap and flash that a model takes on a board, and the weights that it reads from flash."""

from typing import Any

from nn8 import layout
from nn8.loader.file import File, room_to_load_whole, worth_paging
from nn8.realtime.paging import page_channels, paged_steps

from nn8_host.budget.summary import computed
from nn8_host.models import layers

# On the emulated Pico, whose native code is the largest. The tests hold these to it.
LIBRARY_HEAP = 42_000
LISTENER_HEAP = 56_000  # kws, a Listener and its microphone.
PAGER_HEAP = 14_000
LIBRARY_FLASH = 600 * 1024
_OBJECTS_HEAP = 2_000

_BLOCK = 4096
_CACHED_WEIGHTS = 12 * 1024  # Of a flash cache of 16 KB or more.


def stock_place(file: File, free: int) -> str:
    """Where nn8.Model leaves a file's weights, with this much heap free before `import nn8`."""
    crowded = free - LIBRARY_HEAP < room_to_load_whole(file.header)
    return "file" if crowded and worth_paging(file.header) else "ram"


def _page_bytes(step: Any) -> int:
    return page_channels(step) * layout.channel_bytes(step)


def heap_needs(file: File, place: str) -> dict[str, int]:
    steps = 4 * (file.header.run_words + file.header.reset_words)
    needs = {"nn8": LIBRARY_HEAP, "arena and state": sum(file.sizes[1:]) + steps + _OBJECTS_HEAP}
    if place == "ram":
        needs["the model's file"] = file.header.size
    elif place == "file":
        page = max((_page_bytes(step) for _, step in paged_steps(file)), default=0)
        needs["paging"] = file.header.resident_bytes + page + PAGER_HEAP
    return needs


def flash_needs(file: File, place: str) -> dict[str, int]:
    blocks = 0 if place == "rom" else -(-file.header.size // (_BLOCK - 8))
    return {"nn8": LIBRARY_FLASH, "the model's file": blocks * _BLOCK}


def bytes_from_flash(data: bytes, place: str, frames: int) -> int:
    """For one run. Weights that outgrow the cache, or a page, are read again for each strip."""
    total = 0
    for layer in layers(data):
        step = layer.step
        if step.kind <= layout.DEPTHWISE and place != "ram":
            size = step.out_channels * layout.channel_bytes(step)
            strips = sum(-(-items // step.strip) for items in computed(layer, frames))
            held = _page_bytes(step) if place == "file" else _CACHED_WEIGHTS
            total += size * (strips if size > held else 1)
    return total
