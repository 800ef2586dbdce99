"""Honest inputs that could take gigabytes, under a cap on the memory that the command may ask for."""

import gzip
import os
import random
import resource
import struct
import subprocess
import time

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from test_limits import MIB, field, varint

THREADS = ["--threads", "8"]


def start(*args, mebibytes, **streams):
    """The cap is on writable mappings, so it leaves out the address space that malloc only sets aside."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (mebibytes * MIB, mebibytes * MIB))

    command = [os.environ["TFREFLECT_BIN"], *THREADS, *args]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=cap, **streams)


def capped(*args, mebibytes=256, status=0, **streams):
    """The size of standard output, and standard error."""
    with start(*args, mebibytes=mebibytes, **streams) as process:
        size = sum(len(part) for part in iter(lambda: process.stdout.read(MIB), b""))
        error = process.stderr.read().decode()
    assert process.returncode == status, error
    return size, error


def example(features):
    return field(1, b"".join(field(1, field(1, name) + field(2, value)) for name, value in features.items()))


def integer(value):
    return field(3, field(1, varint(value)))


def write_records(path, records):
    """After 8-byte lengths, which need no checksums."""
    with path.open("wb") as out:
        for record in records:
            out.write(struct.pack("<Q", len(record)) + record)
    return path


@pytest.mark.parametrize(("names", "rows"), [(2000, 40_000), (10_000, 8000)])
def test_sparse_examples_become_parquet(names, rows, tmp_path):
    pick = random.Random(1).sample
    records = (example({b"f%d" % name: integer(row) for name in pick(range(names), 5)}) for row in range(rows))
    capped("cat", write_records(tmp_path / "sparse", records), "-o", tmp_path / "sparse.parquet")
    table = pq.read_table(tmp_path / "sparse.parquet")
    assert sum(pc.sum(pc.list_flatten(column)).as_py() for column in table.columns) == 5 * sum(range(rows))
    capped("cat", tmp_path / "sparse.parquet", "--limit", "10")


def test_ever_new_names_are_refused_or_picked_among(tmp_path):
    path = write_records(tmp_path / "wide", (example({b"f%d" % row: integer(row)}) for row in range(500_000)))
    _, error = capped("cat", path, "-o", tmp_path / "wide.parquet", mebibytes=128, status=2)
    assert "limit of 10000" in error
    assert "--columns" in error
    capped("cat", path, "--columns", "f499999", "--flatten", "-o", tmp_path / "wide.parquet", mebibytes=128)
    assert pq.read_table(tmp_path / "wide.parquet")["f499999"].drop_null().to_pylist() == [499_999]


def repeated(rows):
    return pa.DictionaryArray.from_arrays(pa.array([0] * rows, pa.int32()), pa.array([b"x" * 2_000_000]))


def write_dictionary(path):
    pq.write_table(pa.table({"x": repeated(300)}), path, store_schema=False)


def write_prefixes(path):
    table = pa.table({"x": pa.chunked_array([pa.array([b"x" * 2_000_000] * 20)] * 15)})
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY", "data_page_size": 8 * MIB}
    pq.write_table(table, path, **options)


def write_large_rows_after_small(path):
    column = pa.chunked_array([pa.array([b""] * 50_000), *[pa.array([b"x" * 2_000_000])] * 300])
    pq.write_table(pa.table({"x": column}), path, use_dictionary=False, write_batch_size=1, compression="zstd")


def write_feather(path):
    pyarrow.feather.write_feather(pa.table({"x": repeated(300)}), path)


@pytest.mark.parametrize("write", [write_dictionary, write_prefixes, write_large_rows_after_small, write_feather])
def test_a_small_table_of_large_rows_streams(write, tmp_path):
    write(tmp_path / "table")
    size, _ = capped("cat", tmp_path / "table", "--to", "delimited")
    assert size > 300 * 2_000_000


def test_a_row_or_a_page_past_the_limit_is_refused_by_name(tmp_path):
    one_list = pa.ListArray.from_arrays([0, 2000], repeated(2000))
    pq.write_table(pa.table({"x": one_list}), tmp_path / "row", store_schema=False)
    zeros = pa.table({"x": pa.array([bytes(300 * MIB)])})
    pq.write_table(zeros, tmp_path / "page", compression="zstd", use_dictionary=False, write_statistics=False)
    pyarrow.feather.write_feather(zeros, tmp_path / "buffer", compression="zstd")
    for name in ("row", "page", "buffer"):
        _, error = capped("cat", tmp_path / name, "--to", "tfrecord", status=2)
        assert " limit of " in error


def test_large_records_wait_for_a_slow_reader(tmp_path):
    video = example({b"v": field(1, field(1, bytes(10 * MIB)))})
    with start("cat", write_records(tmp_path / "video", [video] * 24), "--json", mebibytes=256) as process:
        # The threads start at the third record. Then they have time to run ahead.
        lines = [len(process.stdout.readline()) for _ in range(3)]
        time.sleep(2)
        lines += [len(line) for line in process.stdout]
        error = process.stderr.read()
    assert (process.returncode, len(lines)) == (0, 24), error


@pytest.fixture(scope="module")
def graph_of_150_mib(tmp_path_factory):
    shape = field(2, field(2, b"\x08" + varint(5 * MIB // 4)))
    value = field(1, b"value") + field(2, field(8, b"\x08\x01" + shape + field(4, bytes(5 * MIB))))
    path = tmp_path_factory.mktemp("big") / "big.pb"
    with path.open("wb") as out:
        for number in range(30):
            out.write(field(1, field(1, b"c%d" % number) + field(2, b"Const") + field(5, value)))
    yield path
    path.unlink()


def test_a_large_message_takes_little_more_than_its_size(graph_of_150_mib):
    capped("verify", graph_of_150_mib, mebibytes=200)
    with graph_of_150_mib.open("rb") as pipe:
        capped("verify", "-", mebibytes=200, stdin=pipe)


def test_memory_that_runs_out_is_an_error(graph_of_150_mib):
    _, error = capped("verify", graph_of_150_mib, mebibytes=100, status=2)
    assert "out of memory" in error


@pytest.fixture(scope="module")
def model_of_many_nodes(tmp_path_factory):
    """One graph, whose index is nearly twice its size, as that of a real model is."""
    dims = field(2, b"\x08\x20") * 3
    attrs = {b"T": b"\x30\x01", b"_output_shapes": field(1, field(7, dims)), b"data_format": field(2, b"NHWC")}
    rest = field(2, b"NoOp") + b"".join(field(5, field(1, key) + field(2, value)) for key, value in attrs.items())
    nodes = b"".join(field(3, field(1, b"block/" * 22 + b"%d" % number) + rest) for number in range(1000))
    functions = b"".join(field(1, field(1, field(1, b"f%d" % number)) + nodes) for number in range(200))
    path = tmp_path_factory.mktemp("model") / "model.pb"
    path.write_bytes(b"\x08\x01" + field(2, field(2, field(2, functions))))
    yield path
    path.unlink()


def peak_bytes(*args, threads=8):
    # A child of this process would start out with this process's own peak.
    command = ["time", "-f%M", os.environ["TFREFLECT_BIN"], "--threads", str(threads), *args]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) * 1024


@pytest.mark.parametrize(
    "steps",
    [
        ["--set", "saved_model_schema_version=2"],
        ["--set", '..node_def[*].device="/cpu:0"', "--set", "saved_model_schema_version=2"],
        ["--set", '..node_def[*].attr["T"].type=DT_HALF'],
        ["--clear", '..node_def[*].attr["data_format"]'],
        [f'--set=meta_graphs[0].graph_def.library.function[{number}].node_def[0].device="a"' for number in range(12)],
        [f'--set=..node_def[*].device="{number}"' for number in range(9)],
    ],
)
def test_editing_takes_less_than_four_times_the_file(steps, model_of_many_nodes):
    peak = peak_bytes("edit", model_of_many_nodes, "--type", "SavedModel", *steps, "--to", "binary")
    assert peak < 4 * model_of_many_nodes.stat().st_size


def test_gzip_shards_do_not_pile_up_behind_a_slow_reader(tmp_path):
    noise = random.Random(1).randbytes(100)
    record = example({b"x": field(1, field(1, noise * 10))})
    contents = gzip.compress((struct.pack("<Q", len(record)) + record) * 10_000, compresslevel=1)
    shards = [tmp_path / f"shard-{number:02}.gz" for number in range(40)]
    for shard in shards:
        shard.write_bytes(contents)
    with start("cat", *shards, "--from", "length64", "--to", "length64", mebibytes=256) as process:
        size = len(process.stdout.read(MIB))
        time.sleep(2)
        size += sum(len(part) for part in iter(lambda: process.stdout.read(MIB), b""))
        error = process.stderr.read()
    assert (process.returncode, size) == (0, 40 * 10_000 * (8 + len(record))), error


@pytest.mark.parametrize("job", ["records count", "verify", "cat --to length64"])
def test_gzip_shards_of_large_records_are_not_opened_on_every_thread(job, tmp_path):
    record = example({b"x": field(1, field(1, random.Random(1).randbytes(MIB // 64) * 64 * 24))})
    contents = gzip.compress((struct.pack("<Q", len(record)) + record) * 3, compresslevel=1)
    shards = [tmp_path / f"shard-{number}.gz" for number in range(8)]
    for shard in shards:
        shard.write_bytes(contents)
    # There is room for only two threads to work.
    two, eight = (peak_bytes(*job.split(), *shards, "--from", "length64", threads=count) for count in (2, 8))
    assert eight < 1.5 * two
