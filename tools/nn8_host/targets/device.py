"""A board reached through mpremote. Scripts run in a scratch folder, clear of the user's files."""

import contextlib

from tqdm import tqdm

from nn8_host.errors import Refusal
from nn8_host.targets.base import RUN_SCRIPT, Job, Result, Target
from nn8_host.targets.connection import Connection
from nn8_host.targets.facts import read_facts
from nn8_host.targets.library import library_files


class DeviceTarget(Target):
    def __init__(self, device: str) -> None:
        self.name = device
        self._board = Connection(device)
        try:
            facts = read_facts(self._board)
            self.arch = facts.arch
            self._scratch = f"{facts.root}/.nn8-scratch"
            self._board.remove(self._scratch)
        except BaseException:
            self._board.close()
            raise
        self._installed = False

    def execute(self, job: Job) -> Result:
        board, lib, work = self._board, f"{self._scratch}/lib", f"{self._scratch}/work"
        board.restart()
        board.remove(work)
        files = {f"{work}/{name}": data for name, data in job.files_with_rom().items()}
        if not self._installed:
            modules = library_files(self.arch) | self.rig()
            files |= {f"{lib}/{name}": data for name, data in modules.items()}
        total = sum(map(len, files.values()))
        with tqdm(total=total, desc="copying", unit="B", delay=1, leave=False, disable=None) as bar:
            for path, data in files.items():
                board.write(path, data, bar.update)
        self._installed = True

        board.restart()
        # Our copy comes before one that is frozen or was deployed earlier.
        board.execute(f"os.chdir({work!r}); sys.path.insert(1, {lib!r})")
        stdout = board.execute(RUN_SCRIPT, job.timeout, job.echo)
        if job.fetch:
            board.restart()  # The script may have used up the heap, or rebound our names.
        fetched = {name: board.read(f"{work}/{name}") for name in job.fetch}
        return Result(stdout, {name: data for name, data in fetched.items() if data is not None})

    def close(self) -> None:
        with contextlib.suppress(Refusal):  # The next run clears up after a board that hung.
            self._board.restart()
            self._board.remove(self._scratch)
        self._board.close()
