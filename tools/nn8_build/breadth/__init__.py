"""Speed on networks that nobody tuned for: python -m nn8_build.breadth"""

from pathlib import Path

from nn8_build.steps import digest, once


def network_paths() -> list[Path]:
    def make(folder: Path) -> None:
        from nn8_build.breadth import networks

        networks.write_all(folder)

    key = digest(Path(__file__).with_name("networks.py"))
    return sorted(once("breadth", key, make).glob("*.tflite"))
