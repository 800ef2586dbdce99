#!/usr/bin/env python3
"""Builds the peers, runs every benchmark in one go, and prints the tables of docs/performance.md.

Needs Linux, cargo, g++, micromamba, and TensorFlow in this Python. What it builds and writes goes under target/bench.
"""

import argparse
import gzip
import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import datasets
import logs
import models
import package
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from measure import BUILD, COMMAND, PROJECT, Cost, cost, cost_by_cores, output_of, print_table, repeated

WORKLOADS = {
    "saved_model.pb": "tensorflow.SavedModel",
    "frozen_graph.pb": "tensorflow.GraphDef",
    "tabular.tfrecord": "tensorflow.Example",
    "tokens.tfrecord": "tensorflow.Example",
    "events.tfevents": "tensorflow.Event",
}
ROOTS = [f"tensorflow/core/{name}.proto" for name in ("protobuf/saved_model", "example/example", "util/event")]
# Title, our job, the peers' job, and the one peer that counts (else the fastest).
CODEC_ROWS = [
    ("Parse to `Document`", "parse", "parse", None),
    ("The same, with a new `Document` for each record", "parse_new", "parse", None),
    ("Parse to `Document`, beside stock prost-reflect", "parse", "parse", "prost-reflect"),
    ("Parse and read every value with `for`, beside C++ only parsing", "read", "parse", "C++"),
    ("Binary to text", "to_text", "to_text", None),
    ("Text to binary", "from_text", "from_text", None),
    ("Binary to JSON", "to_json", "to_json", None),
    ("`Message`: decode and drop", "message_decode", "parse", "upb"),
    ("`Message`: decode and open everything", "as_dynamic", "parse", "upb"),
    ("`Message`: encode", "message_encode", "encode", None),
    ("Encode from a `Document`", "encode", "encode", None),
]
# Title, our job, and Python's job.
EDITING_ROWS = [
    ("saved_model: `examples/rewrite_functions.rs`", "rewrite", "rewrite"),
    ("Build and encode 100,000 nodes with 3 attrs, by string paths", "paths", "build"),
    ("The same, by cursors", "cursors", "build"),
    ("The same, by `Builder`", "builder", "build"),
    ("Write 100,000 Examples of 20 features", "examples", "examples"),
    ("Merge 10,000 one-node graphs, and encode", "merge", "merge"),
    ("The same with 100,000", "merge_tenfold", "merge_tenfold"),
]
Speeds = dict[tuple[str, str, str], float]


def build_native(prefix: Path) -> Path:
    """The program that times upb and generated C++."""
    if not (prefix / "bin" / "protoc").exists():
        output_of("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "libprotobuf=7.35")
    program, source, generated = BUILD / "native", PROJECT / "benches" / "peers" / "native.cc", BUILD / "generated"
    if program.exists() and program.stat().st_mtime > source.stat().st_mtime:
        return program
    generated.mkdir(exist_ok=True)
    protoc = [str(prefix / "bin" / "protoc"), "-Iproto", f"-I{prefix}/include"]
    output_of(*protoc, "--include_imports", f"-o{BUILD}/set.binpb", *ROOTS)
    needed = [file.name for file in FileDescriptorSet.FromString((BUILD / "set.binpb").read_bytes()).file]
    output_of(*protoc, f"--cpp_out={generated}", *(file for file in needed if "google/protobuf" not in file))

    def compiled(file: Path) -> Path:
        target = generated / (file.name + ".o")
        if file == source or not target.exists():
            output_of(
                "g++",
                "-std=c++17",
                "-O2",
                "-DNDEBUG",
                "-w",
                f"-I{prefix}/include",
                f"-I{generated}",
                "-c",
                file,
                "-o",
                target,
            )
        return target

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compiled, [source, *generated.rglob("*.cc")]))
    lib = prefix / "lib"
    libraries = [*lib.glob("libupb.a"), *lib.glob("libutf8_*.so"), lib / "libprotobuf.so", *lib.glob("libabsl_*.so")]
    output_of(
        "g++", *objects, "-Wl,--as-needed", *libraries, lib / "libstdc++.so.6", f"-Wl,-rpath,{lib}", "-o", program
    )
    return program


def parse_speeds(lines: str) -> Speeds:
    """The best of each figure: the highest speed, or the lowest time."""
    rows = [line.split("\t") for line in lines.splitlines()]
    rows.sort(key=lambda row: float(row[3]) * (-1 if row[0].endswith(("_ns", "_ms")) else 1))
    return {(job, who, workload): float(speed) for job, who, workload, speed in rows}


def codecs(folder: Path, native: Path, rounds: int) -> None:
    prost = ("--manifest-path", "benches/peers/prost/Cargo.toml", "--target-dir", str(BUILD / "prost"))
    lines = ""
    # Taking turns keeps a slow minute on the host from falling on one side only.
    for _ in range(rounds):
        lines += output_of("cargo", "run", "-q", "--release", *prost, "--", folder)
        lines += output_of("cargo", "bench", "-q", "--no-default-features", "--bench", "codecs", "--", folder)
        for file, type_name in WORKLOADS.items():
            lines += output_of(native, BUILD / "set.binpb", type_name, Path(file).stem, folder / file)
        lines += output_of(sys.executable, "benches/peers/with_protobuf.py", folder / "saved_model.pb")
    (BUILD / "codecs.tsv").write_text(lines)
    speeds, names, rows = parse_speeds(lines), [Path(file).stem for file in WORKLOADS], []
    for title, ours, theirs, only in CODEC_ROWS:
        cells, ratios = [], []
        for name in names:
            peers = {who: speed for (job, who, on), speed in speeds.items() if (job, on) == (theirs, name)}
            peer = only or max(peers.keys() - {"tfreflect"}, key=peers.__getitem__)
            ratios.append(speeds[ours, "tfreflect", name] / peers[peer])
            cells.append(f"{speeds[ours, 'tfreflect', name]:,.0f}: **{ratios[-1]:.2f}×** {peer}")
        rows.append([title, *cells, f"{math.prod(ratios) ** (1 / len(ratios)):.2f}×"])
    print_table(["Job", *names, "Geometric mean"], rows)
    print(f"One read through a bound path of four fields: {speeds['bound_path_ns', 'tfreflect', 'events']:.0f} ns.\n")
    print_editing(speeds)


def print_editing(figures: Speeds) -> None:
    ours, theirs = (figures["one_edit", who, "saved_model"] for who in ("tfreflect", "upb"))
    title = "saved_model: decode, one edit, encode"
    rows = [[title, f"{ours:,.0f} MB/s", f"upb in C: {theirs:,.0f} MB/s", f"**{ours / theirs:.2f}×**"]]
    for title, our_job, their_job in EDITING_ROWS:
        if figures[f"{our_job}_bytes", "tfreflect", "editing"] != figures[f"{their_job}_bytes", "Python", "editing"]:
            sys.exit(f"{title}: the two outputs differ in size")
        ours, theirs = figures[f"{our_job}_ms", "tfreflect", "editing"], figures[f"{their_job}_ms", "Python", "editing"]
        rows.append([title, f"{ours:,.1f} ms", f"Python: {theirs:,.1f} ms", f"**{theirs / ours:.2f}×**"])
    peak, size = (figures[job, "tfreflect", "editing"] / 1e6 for job in ("push_peak_bytes", "paths_bytes"))
    title = "The process's peak memory, building those nodes by `push`"
    rows.append([title, f"{peak:.0f} MB", f"Encoded: {size:.1f} MB", f"{peak / size:.1f} times that"])
    print_table(["Job", "tfreflect", "Beside", "Ratio"], rows)


def tensorflow_seconds(file: Path, *jobs: str) -> list[float]:
    return [float(line) for line in output_of(sys.executable, "benches/peers/with_tensorflow.py", file, *jobs).split()]


def gzip_shards(file: Path, shards: int, times: int) -> list[Path]:
    """Each holds the records of `file` that many times."""
    contents = gzip.compress(file.read_bytes() * times, compresslevel=6)
    paths = [BUILD / f"shard-{number}.tfrecord.gz" for number in range(shards)]
    for path in paths:
        path.write_bytes(contents)
    return paths


def processes(folder: Path, native: Path, prefix: Path) -> None:
    protoc = (prefix / "bin" / "protoc", f"--descriptor_set_in={BUILD}/set.binpb")
    tiny, text = BUILD / "tiny.pb", BUILD / "model.pbtxt"
    tiny.write_bytes(b"\x0a\x03abc")
    model, table = repeated(folder / "saved_model.pb", 10), repeated(folder / "tabular.tfrecord", 60)
    output_of(COMMAND, "cat", model, "-o", text)
    output_of(sys.executable, "benches/ragged.py", folder / "tabular.tfrecord", BUILD / "ragged.tfrecord")
    ragged = repeated(BUILD / "ragged.tfrecord", 60)
    output_of(sys.executable, "benches/sequences.py", BUILD / "sequences.tfrecord")
    sequences = repeated(BUILD / "sequences.tfrecord", 60)
    count, parse, parse_filtered = tensorflow_seconds(table, "count", "parse", "filter")
    (parse_ragged,) = tensorflow_seconds(ragged, "parse")
    (parse_sequences,) = tensorflow_seconds(sequences, "sequences")
    (upb_speed,) = parse_speeds(
        output_of(native, BUILD / "set.binpb", "tensorflow.Example", "", table, "parse")
    ).values()
    payload = table.stat().st_size - 16 * int(output_of(COMMAND, "records", "count", table).split()[0])
    rows = []

    def add(job: str, ours: Cost, peer: str, theirs: Cost) -> None:
        rows.append([job, str(ours), f"{peer}: {theirs}", f"**{theirs.seconds / ours.seconds:.2f}×**"])

    def add_by_cores(job: str, *arguments: str | Path) -> None:
        two, one, gain_of_copies = cost_by_cores(COMMAND, *arguments)
        add(job, two, "one core", one)
        rows[-1][-1] += f"; two copies: {gain_of_copies:.2f}×"

    ours = cost(COMMAND, "cat", "--type", "NodeDef", tiny, runs=30)
    theirs = cost(*protoc, "--decode=tensorflow.NodeDef", stdin=tiny, runs=30)
    add("`cat` of a 5-byte message", ours, "`protoc --decode`", theirs)
    ours, theirs = cost(COMMAND, "cat", model), cost(*protoc, "--decode=tensorflow.SavedModel", stdin=model, runs=2)
    add("`cat` of saved_model × 10, type detected", ours, "`protoc --decode`", theirs)
    ours = cost(COMMAND, "cat", text, "--to", "binary")
    theirs = cost(*protoc, "--encode=tensorflow.SavedModel", stdin=text, runs=2)
    add("The same, from text to binary", ours, "`protoc --encode`", theirs)
    ours = cost(COMMAND, "verify", table, cores=1)
    add("`verify` of tabular × 60, one core", ours, "upb, only parsing", Cost(payload / 1e6 / upb_speed))
    ours = cost(COMMAND, "cat", table, "--to", "arrow")
    add("`cat --to arrow` of it, with inference", ours, "`tf.io.parse_example`", Cost(parse))
    # Every record passes this filter, but one that names no feature needs the whole index.
    ours = cost(COMMAND, "cat", table, "--where", "features", "--to", "arrow")
    add("The same, through the parser and not the shortcut", ours, "`tf.io.parse_example`", Cost(parse))
    ours = cost(COMMAND, "cat", ragged, "--to", "arrow")
    add("With the shortcut, and strings of random lengths", ours, "`tf.io.parse_example`", Cost(parse_ragged))
    ours = cost(COMMAND, "cat", table, "--where", "@label == 1", "--to", "arrow")
    add("`cat --where @label == 1 --to arrow` of tabular × 60", ours, "`tf.io.parse_example`", Cost(parse_filtered))
    ours = cost(COMMAND, "cat", sequences, "--to", "arrow")
    add("`cat --to arrow` of 120,000 SequenceExamples", ours, "`tf.io.parse_sequence_example`", Cost(parse_sequences))
    add(
        "`records count` of tabular × 60",
        cost(COMMAND, "records", "count", table),
        "`TFRecordDataset`",
        Cost(count),
    )
    for job in (("get", "@label"), ("cat", "--where", "@label == 1", "--to", "tfrecord"), ("cat", "--to", "json")):
        add_by_cores(f"`{' '.join(job)}` of it", *job, table)
    shards = gzip_shards(folder / "tabular.tfrecord", shards=6, times=10)
    for words in ("records count", "verify", "get @label", "cat --to arrow"):
        add_by_cores(f"`{words}` of it as 6 gzip shards", *words.split(), *shards)
    size = model.stat().st_size / 1e6
    scripts = {
        "one field": ["saved_model_schema_version=2"],
        "every node": ['..node_def[*].device="/cpu:0"'],
        "a map in every node": ['..node_def[*].attr["T"].type=DT_HALF'],
        "100 nodes in as many steps": [f'meta_graphs[0].graph_def.node[{at}].device="/cpu:0"' for at in range(100)],
    }
    for title, steps in scripts.items():
        ours = cost(COMMAND, "edit", model, *(f"--set={step}" for step in steps), "--to", "binary")
        ratio = f"{(ours.megabytes or math.nan) / size:.1f} times that in memory"
        rows.append([f"`edit` of saved_model × 10: {title}", str(ours), f"The file: {size:.0f} MB", ratio])
    print_table(["Job", "tfreflect", "Peer", "Ratio"], rows)


def scaling(folder: Path) -> None:
    rows = []
    for file in WORKLOADS:
        inputs = [repeated(folder / file, times) for times in (1, 10, 100)]
        rows.append([Path(file).stem, *(str(cost(COMMAND, "cat", path, runs=2)) for path in inputs)])
        inputs[-1].unlink()
    print_table(["`cat` of", "× 1", "× 10", "× 100"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", type=Path, default=BUILD / "workloads", help="written first if it is missing")
    parser.add_argument(
        "--protobuf", type=Path, default=BUILD / "protobuf", help="a conda prefix, made if it is missing"
    )
    parts = {
        "scaling": scaling,
        "datasets": datasets.run,
        "models": models.run,
        "logs": logs.run,
        "python": package.run,
    }
    parser.add_argument("--only", choices=("peers", "codecs", "processes", *parts), help="one part; peers only builds")
    parser.add_argument("--rounds", type=int, default=3, help="how often each codec is timed; the best counts")
    args = parser.parse_args()
    BUILD.mkdir(parents=True, exist_ok=True)
    folder, prefix = args.workloads.resolve(), args.protobuf.resolve()
    if not folder.exists():
        output_of(sys.executable, "benches/workloads.py", folder)
    if args.only not in ("peers", "codecs", "python"):
        # With the package, the dependencies have the features that its wheel needs, and are built once.
        output_of("cargo", "build", "-q", "--release", "--bins", "-p", "tfreflect", "-p", "tfreflect-python")
    if args.only not in parts:
        native = build_native(prefix)
        if args.only in (None, "codecs"):
            codecs(folder, native, args.rounds)
        if args.only in (None, "processes"):
            processes(folder, native, prefix)
    for name, part in parts.items():
        if args.only in (None, name):
            part(folder)


if __name__ == "__main__":
    main()
