#!/usr/bin/env python3
"""Renders again the secondary files of proto/ that come from the wheels of protobuf, Metadata and Datasets."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from update_schema import PROJECT, publish, secondary_files, tfreflect

PACKAGES = ["protobuf==7.37.1", "tensorflow-metadata==1.21.0", "tensorflow-datasets==4.9.10"]
# The wheel has these two at the root, where they would take the place of a user's files. This is their folder upstream.
DATASETS = "tensorflow_datasets/core/proto/"
FROM_WHEELS = ("google/protobuf/", "tensorflow_metadata/", DATASETS)


def render(wheels: list[Path], rendered: Path) -> None:
    names = [name for name in secondary_files() if name.startswith(FROM_WHEELS)]
    flags = [f"--schema={wheel}" for wheel in wheels]
    tfreflect(
        "schema", "export", *flags, "--to=proto", "-o", rendered, *(name.removeprefix(DATASETS) for name in names)
    )
    for name in names:
        source = (rendered / name.removeprefix(DATASETS)).read_text()
        source = source.replace('import "feature.proto"', f'import "{DATASETS}feature.proto"')
        path = PROJECT / "proto" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        flags = ["--quiet", "--no-deps", "--only-binary=:all:", f"--dest={scratch}"]
        subprocess.run([sys.executable, "-m", "pip", "download", *flags, *PACKAGES], check=True)
        render(sorted(scratch.glob("*.whl")), scratch / "rendered")
    publish()


if __name__ == "__main__":
    main()
