"""Detection and records, against the corpus and TensorFlow."""

import gzip
import hashlib
import json
import os
import pty
import shutil
import struct
import subprocess
import sys
import zlib

import pytest
import tensorflow as tf
from support import CORPUS, WORKLOADS, expected, manifest, run, tfreflect

RECORD_FILES = [row for row in manifest() if row["container"].startswith("tfrecord")]
TABULAR = WORKLOADS / "tabular.tfrecord"
MB = 1_000_000

# A child's peak memory starts from its parent's, so the command is started by a process without TensorFlow.
MEASURE = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:]).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, file=sys.stderr)
sys.exit(status)
"""


def measured(*args):
    return [sys.executable, "-S", "-c", MEASURE, os.environ["TFREFLECT_BIN"], *map(str, args)]


def peak(stderr):
    return int(stderr.split()[-1])


def read(path, compression=""):
    return list(tf.data.TFRecordDataset(str(path), compression).as_numpy_iterator())


def write(path, records, compression=""):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)
    return path


def example(index):
    label = tf.train.Feature(int64_list=tf.train.Int64List(value=[index % 5, index]))
    return tf.train.Example(features=tf.train.Features(feature={"label": label})).SerializeToString()


@pytest.mark.needs_data
def test_the_corpus_is_identified_without_its_names(tmp_path):
    rows = manifest()
    # The manifest names only TensorFlow's own types.
    [stats] = [row for row in rows if row["path"].endswith("iris/_stats.pb")]
    stats["type"] = "tensorflow.metadata.v0.DatasetFeatureStatisticsList"
    paths = [shutil.copy(CORPUS / row["path"], tmp_path / f"f{index}") for index, row in enumerate(rows)]
    found = [json.loads(line) for line in tfreflect("identify", "--json", *paths).stdout.splitlines()]
    typed, named = 0, 0
    for row, identity in zip(rows, found, strict=True):
        assert identity["type"] in (None, row["type"]), row["path"]
        typed += bool(row["type"])
        named += identity["type"] is not None
        if "DAMAGED" in row["note"]:
            assert identity["container"] == "mangled"
        elif row["container"] != "bundle-data":
            assert identity["container"] == row["container"] + "-gzip" * ("GZIPPED" in row["note"]), row["path"]
    assert named >= 0.95 * typed


@pytest.mark.parametrize("row", RECORD_FILES, ids=lambda row: row["path"])
@pytest.mark.needs_data
def test_records_are_those_that_tensorflow_reads(row, tmp_path):
    path, facts = shutil.copy(CORPUS / row["path"], tmp_path / "f"), expected()[row["path"]]
    assert int(tfreflect("records", "count", path).stdout) == facts["records"]
    assert f"ok, {facts['records']} record".encode() in tfreflect("verify", path).stdout
    tfreflect("cat", path, "-o", tmp_path / "copy.tfrecord")
    assert hashlib.sha256(b"".join(read(tmp_path / "copy.tfrecord"))).hexdigest() == facts["records_sha256_concat"]


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize(
    "row", [row for row in RECORD_FILES if row["type"].endswith(("Example", "Event"))], ids=lambda row: row["path"]
)
@pytest.mark.needs_data
def test_text_and_json_lines_convert_back(row, form, tmp_path):
    printed = tfreflect("cat", CORPUS / row["path"], "--to", form).stdout
    tfreflect("cat", "-", "-o", tmp_path / "back.tfrecord", stdin=printed)
    parse = getattr(tf.compat.v1.train, name := row["type"].split(".")[1], None) or getattr(tf.compat.v1, name)
    original = read(CORPUS / row["path"], "GZIP" if row["container"].endswith("gzip") else "")
    assert list(map(parse.FromString, read(tmp_path / "back.tfrecord"))) == list(map(parse.FromString, original))


@pytest.mark.parametrize(("suffix", "compression"), [("", ""), (".gz", "GZIP"), (".zz", "ZLIB")])
def test_tensorflow_reads_a_filtered_copy_of_its_shards(suffix, compression, tmp_path):
    records = [example(index) for index in range(30_000)]
    for shard in range(3):
        write(tmp_path / f"train-{shard:05}-of-00003", records[shard * 10_000 : (shard + 1) * 10_000], compression)
    out = tmp_path / f"threes.tfrecord{suffix}"
    tfreflect("cat", tmp_path / "train-*", "--where", "@label[0] == 3", "-o", out)
    assert read(out, compression) == records[3::5]


@pytest.mark.needs_data
def test_ranges_tile_a_file():
    size = TABULAR.stat().st_size
    ends = [0, 1, 777, size // 3, size // 2, size - 1, size]
    parts = [
        tfreflect("cat", TABULAR, "--range", f"{start}:{end}", "--to", "tfrecord").stdout
        for start, end in zip(ends, ends[1:], strict=False)
    ]
    assert b"".join(parts) == TABULAR.read_bytes()


def test_rescue_saves_what_tensorflow_gives_up_on(tmp_path):
    records = [example(index) for index in range(1000, 2000)]
    path = write(tmp_path / "bad", records)
    data = bytearray(path.read_bytes())
    data[data.index(records[400]) - 12] ^= 4
    path.write_bytes(data)
    with pytest.raises(tf.errors.DataLossError):
        read(path)
    tfreflect("records", "rescue", path, "-o", tmp_path / "saved", status=1)
    assert read(tmp_path / "saved") == records[:400] + records[401:]


@pytest.mark.needs_data
def test_two_gigabytes_stream_in_little_memory():
    block = (WORKLOADS / "tokens.tfrecord").read_bytes()
    repeats = 2000 * MB // len(block) + 1
    pipe = subprocess.PIPE
    with subprocess.Popen(measured("verify", "-"), stdin=pipe, stdout=pipe, stderr=pipe) as child:
        for _ in range(repeats):
            child.stdin.write(block)
        stdout, stderr = child.communicate()
    count = repeats * len(read(WORKLOADS / "tokens.tfrecord"))
    assert stdout == f"-: ok, {count} records of tensorflow.Example\n".encode()
    assert peak(stderr) < 100 * MB


def test_a_false_length_is_not_allocated(tmp_path):
    path = write(tmp_path / "true", [bytes(300 * MB)])
    with path.open("rb") as file:
        start = file.read(1000)
    path.unlink()
    done = run(*measured("verify", "-"), stdin=start, status=1)
    assert b"cut off" in done.stdout
    assert peak(done.stderr) < 100 * MB


def test_a_bomb_stops_at_the_expansion_limit():
    # A graph with one node of 1 GiB, in many gzip members.
    bomb = gzip.compress(b"\x0a\x80\x80\x80\x80\x04") + gzip.compress(bytes(16 << 20)) * 64
    done = run(*measured("cat", "-"), stdin=bomb, status=2)
    assert b"expansion limit" in done.stderr
    assert peak(done.stderr) < 400 * MB


@pytest.mark.needs_data
def test_any_zlib_window_is_read():
    plain = (CORPUS / "tensorflow-2019/tf_record").read_bytes()
    for bits in (9, 12, 15):
        assert tfreflect("cat", "-", "--to", "tfrecord", stdin=zlib.compress(plain, wbits=bits)).stdout == plain


def on_terminal(*args, feed=(), term="xterm"):
    """The exit status, and what the command showed on a terminal that is both its output and its errors."""
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": term}
    command = [os.environ["TFREFLECT_BIN"], *args]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, env=environment) as child:
        os.close(theirs)
        for part in feed:
            child.stdin.write(part)
            child.stdin.flush()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.4)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    return child.returncode, shown


@pytest.mark.needs_data
def test_a_terminal_gets_progress_but_no_binary_or_control_characters(tmp_path):
    status, shown = on_terminal("records", "count", "-", feed=[TABULAR.read_bytes()] * 3)
    assert status == 0
    assert b"iB/s" in shown
    status, shown = on_terminal("cat", TABULAR, "--to", "tfrecord")
    assert status == 2
    assert b"not written to a terminal" in shown
    # A dumb terminal gets no progress bar, whose own escapes would be in the way.
    name = "\x1b[2J\u009b\u202e".encode()
    (tmp_path / "node").write_bytes(struct.pack("BB", 10, len(name)) + name)
    status, shown = on_terminal("cat", "-t", "NodeDef", "--json", tmp_path / "node", term="dumb")
    assert json.loads(shown) == {"name": name.decode()}
    assert shown.isascii()
    assert b"\x1b" not in shown
