"""Refresh what is generated and committed: firmware/native and the mip manifests.

python -m nn8_build.prebuilt
"""

import json
import shutil
from importlib.metadata import version

from nn8_host.targets.library import ARCHS, package_sources
from nn8_host.targets.process import write_files

from nn8_build import native
from nn8_build.steps import ROOT, main

FOLDER = ROOT / "firmware/native"
DIGESTS = FOLDER / "sources.json"


def source_digests() -> dict[str, str]:
    """For each binary, a hash of what it should be built from."""
    return {
        f"{arch}/{module}.mpy": native.source_digest(module, arch)
        for arch in ARCHS
        for module in native.modules()
    }


def text_files() -> dict[str, bytes]:
    """A manifest for each architecture, and the viper twins, which mip cannot derive itself."""
    plain = package_sources(viper=False)
    twins = {name: data for name, data in package_sources().items() if name not in plain}
    library = [[name, f"../../../lib/{name}"] for name in plain]
    library += [[name, f"../viper/{name}"] for name in twins]
    files = {f"viper/{name}": data for name, data in twins.items()}
    for arch in ARCHS:
        urls = library + [[f"{module}.mpy"] * 2 for module in native.modules()]
        rows = ",\n".join(f"    {json.dumps(row)}" for row in urls)
        manifest = f'{{\n  "version": "{version("nn8")}",\n  "urls": [\n{rows}\n  ]\n}}\n'
        files[f"{arch}/package.json"] = manifest.encode()
    return files


def refresh() -> None:
    files = text_files()
    files[DIGESTS.name] = json.dumps(source_digests(), indent=2).encode() + b"\n"
    for arch in ARCHS:
        for module in native.modules():
            files[f"{arch}/{module}.mpy"] = native.build(module, arch).read_bytes()
    shutil.rmtree(FOLDER, ignore_errors=True)
    write_files(FOLDER, files)
    print(f"refreshed {FOLDER}")


if __name__ == "__main__":
    main(refresh)
