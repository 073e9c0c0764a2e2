"""The second half of `make setup`: build every target now, rather than at its first use."""

from nn8_build import micropython, pico_emulator, qemu, rp2
from nn8_build.steps import main


def build_targets() -> None:
    micropython.unix_port()
    pico_emulator.parts()
    rp2.emulator_firmware(romfs=False)
    rp2.emulator_firmware(romfs=True)
    qemu.setup()


if __name__ == "__main__":
    main(build_targets)
