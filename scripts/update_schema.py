#!/usr/bin/env python3
"""Moves proto/ and descriptors/ to a TensorFlow release, from its wheels. Needs only pip and cargo.

The wheels hold no .proto files. Their descriptors are literals in the *_pb2.py modules and, for the messages that
Python never sees, data in the shared libraries. The wheels are read as zip files: nothing in them is installed or run.
"""

import argparse
import ast
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent

# These, and all that they import, make the schema.
WANTED = re.compile(r"(tensorflow|tensorflow_serving|tensorboard/plugins|xla|tsl|plugin/xprof)/.*(?<!_test)\.proto")
# It declares tensorflow.DT_INVALID a second time.
LEFT_OUT = {"plugin/xprof/protobuf/tensorflow_datatypes.proto"}
WELL_KNOWN = "google/protobuf/"
PLATFORMS = ["manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64", "manylinux2010_x86_64"]

# Field numbers of FileDescriptorProto.
NAME, IMPORT, LAST_FIELD = 1, 3, 15
VARINT_FIELDS = {10, 11, 14}


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and the offset after it."""
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, at + index + 1
    raise ValueError("not a varint")


def write_varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + write_varint(value >> 7)


def records(data: bytes, at: int = 0) -> Iterator[tuple[int, int, int]]:
    """The number, start and end of each field's payload, for as long as the bytes can be one FileDescriptorProto."""
    previous = 0
    while at < len(data):
        number, wire_type = divmod(data[at], 8)
        is_in_order = max(previous, NAME) <= number <= LAST_FIELD and (number, previous) != (NAME, NAME)
        if not is_in_order or wire_type != (0 if number in VARINT_FIELDS else 2):
            return
        value, start = read_varint(data, at + 1)
        at, previous = start + (value if wire_type == 2 else 0), number
        yield number, start, at


def strings(descriptor: bytes, number: int) -> list[str]:
    return [descriptor[start:end].decode() for found, start, end in records(descriptor) if found == number]


def descriptors_in_library(data: bytes) -> Iterator[bytes]:
    """A descriptor opens with its file's name, and goes on with a package, an import, a message or an enum."""
    for suffix in re.finditer(rb"\.proto(?=[\x12\x1a\x22\x2a])", data):
        for length in range(len("x.proto"), 0x80):
            start = suffix.end() - length - 2
            name = data[start + 2 : suffix.end()]
            if data[start : start + 2] == bytes([NAME << 3 | 2, length]) and re.fullmatch(rb"[\w/.-]+", name):
                yield data[start : max(end for _, _, end in records(data, start))]


def descriptors_in_module(source: bytes) -> Iterator[bytes]:
    """Old modules spell the bytes as Latin-1 text."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, (bytes, str)):
            literal = node.value if isinstance(node.value, bytes) else node.value.encode("latin-1", "replace")
            if re.match(rb"\n.{1,2}[\w/.-]+\.proto", literal, re.DOTALL):
                yield literal


def read_wheels(wheels: list[Path]) -> dict[str, bytes]:
    """Descriptors by file name. A module's copy wins: its end is known, not inferred."""
    in_libraries: list[bytes] = []
    in_modules: list[bytes] = []
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            for member in sorted(archive.namelist()):
                if member.endswith("_pb2.py"):
                    in_modules += descriptors_in_module(archive.read(member))
                elif re.search(r"\.so(\.\d+)*$", member):
                    in_libraries += descriptors_in_library(archive.read(member))
    return {strings(descriptor, NAME)[0]: descriptor for descriptor in in_libraries + in_modules}


def choose(found: dict[str, bytes]) -> dict[str, bytes]:
    """The wanted files with their imports, but for the well-known types, which the compiler has."""
    pending = [name for name in found if WANTED.fullmatch(name) and name not in LEFT_OUT]
    chosen: dict[str, bytes] = {}
    while pending:
        name = pending.pop()
        if name not in chosen and not name.startswith(WELL_KNOWN):
            if name not in found:
                sys.exit(f"{name} is imported, but is in none of the wheels")
            chosen[name] = found[name]
            pending += strings(found[name], IMPORT)
    if "tensorflow/core/framework/graph.proto" not in chosen:
        sys.exit("the wheels do not hold TensorFlow's descriptors")
    return dict(sorted(chosen.items()))


def download(major: int, minor: int, folder: Path) -> None:
    """TensorFlow's last patch, and the newest Serving and TensorBoard that are not ahead of it."""
    not_ahead = f"<{major}.{minor + 1}"
    packages = [f"tensorflow-cpu=={major}.{minor}.*", f"tensorflow-serving-api{not_ahead}", f"tensorboard{not_ahead}"]
    flags = ["--no-deps", "--only-binary=:all:", f"--dest={folder}", *(f"--platform={name}" for name in PLATFORMS)]
    subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", *flags, *packages], check=True)


def tfreflect(*args: str | Path, statuses: tuple[int, ...] = (0,)) -> None:
    done = subprocess.run(["cargo", "run", "--quiet", "--all-features", "--", *args], cwd=PROJECT, check=False)
    if done.returncode not in statuses:
        sys.exit(f"`tfreflect {args[0]} {args[1]}` failed")


def secondary_files() -> list[str]:
    """The files of proto/ that come from elsewhere than a release's wheels."""
    return (PROJECT / "proto" / "SECONDARY").read_text().split()


def published_set() -> Path:
    return PROJECT / "descriptors" / f"tensorflow-{(PROJECT / 'proto' / 'RELEASE').read_text().strip()}.binpb"


def publish() -> None:
    tfreflect("schema", "export", "--to", "binpb", "-o", published_set())


def update(release: str, files: dict[str, bytes], scratch: Path) -> None:
    proto, rendered, extracted = PROJECT / "proto", scratch / "proto", scratch / "extracted.binpb"
    extracted.write_bytes(b"".join(b"\n" + write_varint(len(file)) + file for file in files.values()))
    tfreflect("schema", "export", "--schema", extracted, "--to", "proto", "-o", rendered, *files)
    shutil.rmtree(rendered / "google", ignore_errors=True)
    for source in rendered.rglob("*.proto"):
        if source.read_text().startswith("edition"):
            sys.exit(f"{source.relative_to(rendered)} uses editions and has no exact form in proto2 or proto3")
    (rendered / "RELEASE").write_text(f"{release}\n")

    secondary = [name for name in secondary_files() if name not in files]
    (rendered / "SECONDARY").write_text("".join(f"{name}\n" for name in secondary))
    for name in secondary:
        (rendered / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(proto / name, rendered / name)

    old_set = published_set()
    kept_set = shutil.copy(old_set, scratch / "old.binpb")
    shutil.rmtree(proto)
    # Fresh modification times are what makes cargo compile it again.
    shutil.copytree(rendered, proto, copy_function=shutil.copy)
    publish()
    new_set = published_set()
    if old_set != new_set and old_set.name not in (PROJECT / "src/schema/load/releases.rs").read_text():
        old_set.unlink()
    tfreflect("schema", "diff", kept_set, new_set, statuses=(0, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", help="such as 2.23")
    parser.add_argument("--wheels", type=Path, metavar="FOLDER", help="use the wheels in FOLDER; download nothing")
    args = parser.parse_args()
    if not re.fullmatch(r"\d+\.\d+", args.release):
        parser.error("give the release as MAJOR.MINOR")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if not args.wheels:
            major, minor = map(int, args.release.split("."))
            download(major, minor, scratch)
        wheels = sorted((args.wheels or scratch).glob("*.whl"))
        files = choose(read_wheels(wheels))
        print(f"{len(files)} files in {', '.join(wheel.name for wheel in wheels)}", file=sys.stderr)
        update(args.release, files, scratch)


if __name__ == "__main__":
    main()
