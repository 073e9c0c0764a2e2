import importlib.metadata
import subprocess
import sys
from pathlib import Path

import pytest
import support
from nn8_build.steps import digest, once


@pytest.fixture(scope="session")
def keras_folder():
    """The converter's files, made again only when the networks or the converter change."""
    script = Path(support.__file__).with_name("keras_models.py")
    versions = [importlib.metadata.version(name) for name in ("tensorflow-cpu", "keras")]

    def convert(folder):
        result = subprocess.run([sys.executable, script, folder], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr[-2000:]

    return once("keras-models", digest(script, script.with_name("gestures.py"), *versions), convert)
