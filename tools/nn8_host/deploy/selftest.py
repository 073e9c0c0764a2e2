"""The self-test: the board must give the same answers as this machine."""

import ast
import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from nn8_host.errors import Refusal
from nn8_host.targets import BoardError, open_target
from nn8_host.targets.base import BOARD_CODE
from nn8_host.targets.connection import STOP_WATCHDOG, Connection, Silent

WATCHDOG_SECONDS = 8  # An RP2040's longest.
_SLOWEST_SECONDS = 1200  # The python back end, on the largest model that fits.
# A Pico stays locked up after a fault, so its watchdog guards native code. An ESP32 reboots.
_START_WATCHDOG = f"if sys.platform == 'rp2': machine.WDT(timeout={WATCHDOG_SECONDS * 1000})"


class WrongAnswer(Refusal):
    pass


@dataclass(frozen=True)
class Outcome:
    name: str
    backend: str
    microseconds: int


class SelfTest:
    def __init__(self, models: Mapping[str, bytes]) -> None:
        """`models` are by their paths on the board, relative to its root."""
        self._calls = {"front end": "check_front_end()"}
        self._calls |= {path: f"check_model({path!r})" for path in models}
        clock = (BOARD_CODE / "clock_time.py").read_text()
        # Nothing of the test is left on the board, so its clock module is made in RAM.
        self._code = (
            f"import sys\n_names = {{}}\nexec({clock!r}, _names)\n"
            "sys.modules['rig_clock'] = type('Clock', (), _names)\n"
            + (BOARD_CODE / "selftest.py").read_text()
        )
        calls = ", ".join(f"{call}[0]" for call in self._calls.values())
        with open_target("unix") as host:
            answers = host.run(f"{self._code}\nprint([{calls}])", models, timeout=None).stdout
        self._expected = ast.literal_eval(answers)

    def run(
        self, board: Connection, root: str, preamble: str = "", guarded: bool = False
    ) -> list[Outcome]:
        """Raises WrongAnswer or BoardError. `guarded` is for code that may lock the board up."""
        outcomes = []
        for (name, call), expected in zip(self._calls.items(), self._expected, strict=True):
            board.restart()
            board.execute(f"os.chdir({root + '/'!r})\n{self._code}")
            with _guard(board) if guarded else contextlib.nullcontext():
                timeout = 2 * WATCHDOG_SECONDS if guarded else _SLOWEST_SECONDS
                board.execute(preamble, timeout)
                checksum, backend, microseconds = board.evaluate(call, timeout)
            if checksum != expected:
                raise WrongAnswer(f"{name} gave a wrong answer on the {backend} back end")
            outcomes.append(Outcome(name, backend, microseconds))
        return outcomes


@contextlib.contextmanager
def _guard(board: Connection) -> Iterator[None]:
    board.execute(_START_WATCHDOG)
    try:
        yield
    except BoardError as error:
        if not isinstance(error, Silent):
            board.execute(STOP_WATCHDOG)
        raise
    board.execute(STOP_WATCHDOG)
