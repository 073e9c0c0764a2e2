"""A board's raw REPL, through mpremote, with errors that say what to do."""

import ast
import base64
import contextlib
import io
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import serial
import serial.tools.list_ports
from mpremote.commands import CommandError, do_connect
from mpremote.main import State
from mpremote.transport import TransportError

from nn8_host.errors import Refusal
from nn8_host.targets.base import BoardError, Echo
from nn8_host.targets.process import Transcript

_CHUNK = 1536
_END = b"\x04"
# MicroPython cannot stop a watchdog. On the Picos we can, by clearing its enable bit.
STOP_WATCHDOG = """
import sys
if sys.platform == "rp2":
    import machine
    machine.mem32[0x4005B000 if "RP2040" in sys.implementation._machine else 0x400DB000] = 1 << 30
"""
_HELPERS = """
import binascii, os, sys
def _remove(path):
    try:
        folder = os.stat(path)[0] & 0x4000
    except OSError:
        return
    if not folder:
        return os.remove(path)
    for name in os.listdir(path):
        _remove(path + "/" + name)
    os.rmdir(path)
def _make_parents(path):
    for end in range(1, len(path)):
        if path[end] == "/":
            try:
                os.mkdir(path[:end])
            except OSError:
                pass
"""


class Silent(BoardError):
    """The board stopped answering: it crashed, hung, restarted or was unplugged."""


class Connection:
    def __init__(self, device: str) -> None:
        self.device = device
        self._transport = _connect(device)
        try:
            self.restart()
        except BaseException:
            self.close()
            raise

    def restart(self) -> None:
        """Stop whatever is running and start a fresh interpreter, which does not run main.py."""
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                self._transport.enter_raw_repl(soft_reset=True)
        except (TransportError, OSError):
            raise Refusal(
                f"{self.device} does not answer as MicroPython. Reset the board and try again; "
                "if it is new, flash MicroPython from micropython.org/download first"
            ) from None
        self.execute(STOP_WATCHDOG)  # One that main.py started would now go unfed.
        self.execute(_HELPERS)

    def reconnect(self, seconds: float) -> None:
        """Wait for a board that is resetting, whose port may vanish for a moment."""
        deadline = time.monotonic() + seconds
        while True:
            self.close()
            try:
                self._transport = _connect(self.device)
                return self.restart()
            except Refusal:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.5)

    def execute(self, code: str, timeout: float | None = 30, echo: Echo | None = None) -> str:
        output, errors = Transcript(echo), Transcript(None)
        deadline = time.monotonic() + timeout if timeout else None
        try:
            self._transport.exec_raw_no_follow(code)
            self._read(output, deadline)
            self._read(errors, deadline)
        except TimeoutError:
            detail = f"it was still running after {timeout:g} seconds"
            raise Silent(self.device, detail, str(output)) from None
        except (TransportError, OSError, IndexError) as error:
            detail = f"the connection was lost ({error}). Was it unplugged, or reset by a watchdog?"
            raise Silent(self.device, detail, str(output)) from None
        if str(errors):
            raise BoardError(self.device, str(errors), str(output))
        return str(output)

    def evaluate(self, expression: str, timeout: float = 30) -> Any:
        return ast.literal_eval(self.execute(f"print(repr({expression}))", timeout).strip())

    def write(
        self, path: str, data: bytes, progress: Callable[[int], object] | None = None
    ) -> None:
        with self._explaining_full_filesystem(path):
            self.execute(f"_make_parents({path!r}); _file = open({path!r}, 'wb')")
            for start in range(0, len(data), _CHUNK):
                chunk = data[start : start + _CHUNK]
                self.execute(f"_file.write(binascii.a2b_base64({base64.b64encode(chunk)!r}))")
                if progress:
                    progress(len(chunk))
            self.execute("_file.close()")

    def read(self, path: str) -> bytes | None:
        """The file's contents, or None if there is no such file."""
        try:
            self.execute(f"_file = open({path!r}, 'rb')")
        except BoardError as error:
            if isinstance(error, Silent):
                raise
            return None
        lines = self.execute(
            f"while _data := _file.read({_CHUNK}): print(binascii.b2a_base64(_data).decode())\n"
            "_file.close()",
            timeout=600,
        )
        return b"".join(map(base64.b64decode, lines.split()))

    def rename(self, old: str, new: str) -> None:
        with self._explaining_full_filesystem(new):
            self.execute(f"_make_parents({new!r}); os.rename({old!r}, {new!r})")

    def remove(self, path: str) -> None:
        """Remove a file or a whole folder, if it is there."""
        self.execute(f"_remove({path!r})")

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._transport.exit_raw_repl()
        with contextlib.suppress(OSError):
            self._transport.close()

    def _read(self, transcript: Transcript, deadline: float | None) -> None:
        port = self._transport.serial
        while deadline is None or time.monotonic() < deadline:
            byte = port.read(1)
            if byte == _END:
                return
            transcript.add(byte)
        raise TimeoutError

    @contextlib.contextmanager
    def _explaining_full_filesystem(self, path: str) -> Iterator[None]:
        try:
            yield
        except BoardError as error:
            if not error.detail.endswith(("OSError: 28", "ENOSPC")):
                raise
            raise Refusal(
                f"the filesystem of {self.device} filled up while writing {path}; "
                "delete files with `mpremote rm` and try again"
            ) from None


def _connect(device: str) -> Any:
    state = State()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            do_connect(state, SimpleNamespace(device=[device]))
    except (CommandError, ValueError):
        raise Refusal(_why_not(device)) from None
    if state.transport is None:
        raise Refusal(f"{device} is not a device")
    # mpremote would wait for ever on a board that died in the middle of a command.
    state.transport.serial.timeout = 2
    state.transport.serial.write_timeout = 10
    return state.transport


def _why_not(device: str) -> str:
    """mpremote says only that it failed, so ask the port again for the reason."""
    no_board = (
        "Plug the board in with a data cable, flash MicroPython if it is new, and look for its "
        "port with `mpremote connect list`"
    )
    ports = [device.removeprefix("port:")]
    if device == "auto" or device.startswith("id:"):
        ports = [port.device for port in serial.tools.list_ports.comports() if port.vid is not None]
        if not ports or device != "auto":
            return f"no board found. {no_board}"
    try:
        serial.serial_for_url(ports[0], exclusive=True).close()
        reason = "busy"
    except (OSError, ValueError) as error:
        reason = str(error)
    if "Permission denied" in reason:
        return f"no permission to open {ports[0]}. Join the group that owns it, usually `dialout`"
    if any(word in reason for word in ("busy", "exclusively", "PermissionError")):
        return f"{ports[0]} is busy. Close Thonny or any other program that has it open"
    return f"no board at {ports[0]}. {no_board}"
