"""From a compiled model to a folder of plain C.

calls      which kernel runs each step
source     fills the templates: the model's header and source
library    the files that all models in a folder share: the engine and the build files
folder     writes them without harming the user's own
"""

from pathlib import Path

from nn8_host.export.folder import update_folder
from nn8_host.export.library import library_files
from nn8_host.export.source import model_files


def export(model: bytes, name: str, folder: Path, force: bool = False) -> None:
    update_folder(folder, library_files() | model_files(model, name), force)
