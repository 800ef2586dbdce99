"""What the checks against protoc, protobuf for Python and TensorFlow share.

TFREFLECT_BIN names the command, TFREFLECT_DATA the folder with corpus/, workloads/ and schema/, and PROTOC protoc.
Without TFREFLECT_DATA the corpus is empty, and the reference schema is the copy in descriptors/.
"""

import csv
import json
import os
import subprocess
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
HAS_DATA = "TFREFLECT_DATA" in os.environ
DATA = Path(os.environ.get("TFREFLECT_DATA", "/no-corpus")).resolve()
CORPUS = DATA / "corpus" / "files"
WORKLOADS = DATA / "workloads"
REFERENCE_SCHEMA = (DATA / "schema" if HAS_DATA else PROJECT / "descriptors") / "tensorflow-2.22.binpb"


def run(*command: str | Path, stdin: bytes = b"", status: int | None = 0) -> subprocess.CompletedProcess[bytes]:
    """Runs a command, which must end with `status` unless that is None."""
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    assert status in (None, done.returncode), (
        f"{command} gave {done.returncode}: {done.stderr.decode(errors='replace')}"
    )
    return done


def tfreflect(*args: str | Path, stdin: bytes = b"", status: int | None = 0) -> subprocess.CompletedProcess[bytes]:
    return run(os.environ["TFREFLECT_BIN"], *args, stdin=stdin, status=status)


def example(name: str) -> Path:
    """One of the programs in examples/, which are built beside the conformance testee."""
    return Path(os.environ["TFREFLECT_TESTEE"]).with_name(name)


def protoc(*args: str | Path, stdin: bytes = b"", status: int | None = 0) -> subprocess.CompletedProcess[bytes]:
    return run(os.environ["PROTOC"], *args, stdin=stdin, status=status)


def manifest() -> list[dict[str, str]]:
    """A row for each file of the corpus."""
    if not HAS_DATA:
        return []
    with (DATA / "corpus" / "manifest.tsv").open(newline="") as rows:
        return list(csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE))


def expected() -> dict[str, Any]:
    """What TensorFlow reads from each file of the corpus, by path."""
    if not HAS_DATA:
        return {}
    lines = (DATA / "corpus" / "expected.jsonl").read_text().splitlines()
    return {row["path"]: row for row in map(json.loads, lines)}
