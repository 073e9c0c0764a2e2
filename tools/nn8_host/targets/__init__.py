"""Places where MicroPython scripts run: this machine, an emulator or a board.

with open_target("sim:pico") as target:
    result = target.run("import nn8; print(open('a').read())", files={"a": b"hello"})
"""

import argparse

from nn8_host.errors import Refusal
from nn8_host.targets.base import BoardError, Result, Target

__all__ = ["BoardError", "Result", "Target", "add_target_argument", "open_target"]

QEMU_TARGETS = ("sim:esp32", "sim:esp32s2", "sim:esp32c3", "sim:m33")
EMULATORS = ("sim:pico", *QEMU_TARGETS)


def add_target_argument(parser: argparse.ArgumentParser, default: str = "unix") -> None:
    """Add `--on`, whose value `args.on` is for `open_target`."""
    parser.add_argument(
        "--on",
        metavar="TARGET",
        default=default,
        help=f"unix, {', '.join(EMULATORS)}, or an mpremote device such as auto, COM3 or "
        "/dev/ttyACM0 (default: %(default)s)",
    )


def open_target(name: str) -> Target:
    """The target that `--on` names. Use it in a `with` statement."""
    if name == "unix":
        from nn8_host.targets.unix import open_unix

        return open_unix()
    if name == "sim:pico":
        from nn8_host.targets.pico import PicoTarget

        return PicoTarget()
    if name in QEMU_TARGETS:
        from nn8_host.targets.qemu import QemuTarget

        return QemuTarget(name)
    if name.startswith("sim:"):
        raise Refusal(f"there is no emulator {name}; choose from {', '.join(EMULATORS)}")
    from nn8_host.targets.device import DeviceTarget

    return DeviceTarget(name)
