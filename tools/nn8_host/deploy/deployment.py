"""The steps of `nn8 deploy`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nn8.loader.file import File

from nn8_host.budget import memory
from nn8_host.deploy.installation import Installation
from nn8_host.deploy.selftest import WATCHDOG_SECONDS, Outcome, SelfTest, WrongAnswer
from nn8_host.errors import Refusal
from nn8_host.targets import BoardError, library
from nn8_host.targets.connection import Connection, Silent
from nn8_host.targets.facts import ABI_ADVICE, Facts, read_facts

_BUNDLED = "kws/model.nn8"
# Native modules wait here, off the import path, until they have passed the self-test.
_TRIAL = "lib/nn8-trial"
_IS_FROZEN = """
sys.path[:], _path = [".frozen"], sys.path[:]
try:
    import nn8
    print("yes")
except ImportError:
    pass
sys.path[:] = _path
"""


@dataclass
class Report:
    facts: Facts
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def deploy(
    board: Connection, models: Mapping[str, bytes], scripts: Mapping[str, bytes], force: bool
) -> Report:
    """Install the library, and the models and scripts under their names in the board's root."""
    facts = read_facts(board)
    report = Report(facts)
    for name, model in models.items():
        _check_ram(name, model, facts)
    _check_nothing_hides_library([*board.evaluate(f"os.listdir('{facts.root}/')"), *scripts])

    packages: dict[str, bytes] = {}
    native: dict[str, bytes] = {}
    if board.execute(_IS_FROZEN):
        report.notes.append("the firmware has nn8 built in, so the library was not copied")
    else:
        packages, native = library.package_files(facts.arch), library.native_files(facts.arch)
        if not native:
            report.notes.append(_why_no_native(facts))
        if facts.machine.endswith("SPIRAM with ESP32"):
            report.notes.append(
                "an ESP32 older than revision 3 can lose writes to PSRAM, and then give wrong "
                "answers: see docs/esp32.md"
            )
    files = {f"lib/{name}": data for name, data in (packages | native).items()}
    files |= {**models, **scripts}
    trial = {f"lib/{name}": f"{_TRIAL}/{name}" for name in native}
    installation = Installation(board, facts, files, diverted=trial)
    if not force:
        installation.check_ownership()
    installation.check_space()

    tested = dict(models)
    bundled = packages.get(_BUNDLED)
    if bundled and sum(_heap_needs(bundled, facts).values()) <= facts.free_ram:
        tested[f"lib/{_BUNDLED}"] = bundled
    test = SelfTest(tested)
    installation.apply()
    if native:
        _try_native(board, test, list(native), report)
    if not report.outcomes:
        try:
            report.outcomes = test.run(board, facts.root)
        except (BoardError, WrongAnswer) as failure:
            raise Refusal(f"the files are installed, but the self-test failed: {failure}") from None
    return report


def _try_native(board: Connection, test: SelfTest, files: list[str], report: Report) -> None:
    root = report.facts.root
    # The optional modules would only take RAM from the models under test.
    modules = (name.partition(".")[0] for name in files)
    imports = "".join(f"; import {module}" for module in modules if module in ("_nn8", "_kws"))
    preamble = f"sys.path.append('{root}/{_TRIAL}'){imports}"
    try:
        report.outcomes = test.run(board, root, preamble, guarded=True)
    except (BoardError, WrongAnswer) as failure:
        cause = failure.detail.splitlines()[-1] if isinstance(failure, BoardError) else failure
        if isinstance(failure, Silent):
            cause = "it hung or restarted the board"
            _wait_for_reset(board)
        report.notes.append(
            f"the native code failed its test ({cause}), so it is not installed. "
            "The board uses viper, which gives the same results more slowly"
        )
    else:
        for name in files:
            board.rename(f"{root}/{_TRIAL}/{name}", f"{root}/lib/{name}")
    board.remove(f"{root}/{_TRIAL}")


def _wait_for_reset(board: Connection) -> None:
    try:
        board.reconnect(3 * WATCHDOG_SECONDS)
    except Refusal:
        raise Refusal(
            "the native code hung the board, so it is not installed. Unplug the board and plug it "
            "in again: it will use viper, which gives the same results more slowly"
        ) from None


def _why_no_native(facts: Facts) -> str:
    version = library.abi(facts.mpy)
    if version == library.ABI:
        return f"there is no native code for {facts.machine}, so a slower back end is used"
    return (
        f"MicroPython {facts.release} has native ABI {version[0]}.{version[1]} and our code needs "
        f"{library.ABI[0]}.{library.ABI[1]}, so a slower back end is used. {ABI_ADVICE}"
    )


def _heap_needs(model: bytes, facts: Facts) -> dict[str, int]:
    file = File(model)
    return memory.heap_needs(file, memory.stock_place(file, facts.free_ram))


def _check_ram(name: str, model: bytes, facts: Facts) -> None:
    needs = _heap_needs(model, facts)
    if sum(needs.values()) > facts.free_ram:
        parts = ", ".join(f"{size:,} for {part}" for part, size in needs.items())
        raise Refusal(
            f"{name} needs about {sum(needs.values()):,} bytes of RAM ({parts}), and the "
            f"board has {facts.free_ram:,} free. Use a smaller model: see docs/budgets.md"
        )


def _check_nothing_hides_library(names: list[str]) -> None:
    for name in names:
        if name.removesuffix(".py").removesuffix(".mpy") in library.PACKAGES:
            raise Refusal(f"{name} on the board would be imported in place of nn8's own; rename it")
