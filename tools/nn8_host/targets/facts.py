"""What a connected board says about itself."""

from dataclasses import dataclass

from nn8_host.errors import Refusal
from nn8_host.targets.connection import Connection
from nn8_host.targets.library import ABI, abi, native_arch

OLDEST = (1, 24)  # Before this the collector could free a native module's code.
ABI_ADVICE = "Update nn8, or flash MicroPython 1.25 to 1.29 from micropython.org/download"
_PROBE = """
def _facts():
    import gc
    gc.collect()
    about = sys.implementation
    root = "/flash" if "/flash/lib" in sys.path else ""
    space = os.statvfs(root or "/")
    return (
        getattr(about, "_machine", sys.platform), tuple(about.version[:3]),
        getattr(about, "_mpy", 0), gc.mem_free(), root, space[0], space[0] * space[3],
    )
"""


@dataclass(frozen=True)
class Facts:
    machine: str
    version: tuple[int, ...]
    mpy: int
    free_ram: int
    root: str  # The folder that holds lib/ and main.py, without a closing slash.
    block_bytes: int
    free_flash: int

    @property
    def release(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def arch(self) -> str | None:
        return native_arch(self.mpy, self.machine)

    def check_firmware(self) -> None:
        if self.version < OLDEST:
            raise Refusal(
                f"the board runs MicroPython {self.release}, and nn8 needs {OLDEST[0]}.{OLDEST[1]} "
                "or later. Flash a newer one from micropython.org/download"
            )
        if abi(self.mpy)[0] != ABI[0]:
            raise Refusal(
                f"MicroPython {self.release} on the board loads .mpy version {abi(self.mpy)[0]}, "
                f"and this nn8 makes version {ABI[0]}. {ABI_ADVICE}"
            )


def read_facts(board: Connection) -> Facts:
    """Refuses firmware that the library cannot run on."""
    board.execute(_PROBE)
    facts = Facts(*board.evaluate("_facts()"))
    facts.check_firmware()
    return facts
