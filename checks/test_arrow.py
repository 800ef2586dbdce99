"""Parquet and Arrow from the command, as pyarrow and DuckDB read them, against what TensorFlow reads."""

import importlib.util
import struct
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
from generate import tensorflow_pool
from support import CORPUS, PROJECT, WORKLOADS, manifest, tfreflect

SEQUENCES = "##SEQUENCE##"
FIXTURES = PROJECT / "tests" / "fixtures" / "arrow"
RECORD_FILES = [
    *((CORPUS / row["path"], row["type"]) for row in manifest() if "tfrecord" in row["container"] and row["type"]),
    (WORKLOADS / "tabular.tfrecord", "tensorflow.Example"),
    (WORKLOADS / "tokens.tfrecord", "tensorflow.Example"),
    (WORKLOADS / "events.tfevents", "tensorflow.Event"),
    (FIXTURES / "films.tfrecord", "tensorflow.Example"),
    (FIXTURES / "visits.tfrecord", "tensorflow.SequenceExample"),
]
EXAMPLE_FILES = [(path, name) for path, name in RECORD_FILES if name.endswith("Example")]


def over(files):
    return pytest.mark.parametrize(("path", "type_name"), files, ids=[path.name for path, _ in files])


def payloads(path):
    records = tf.data.TFRecordDataset(str(path), compression_type="GZIP" if path.suffix == ".gz" else "")
    return [payload for batch in records.batch(4096) for payload in batch.numpy()]


def messages(path, type_name):
    return [tensorflow_pool().new(type_name).FromString(payload) for payload in payloads(path)]


def plain(value):
    """Floats as their bits, so that NaN equals itself and -0 differs from 0, and structs without their nulls."""
    if isinstance(value, float):
        return struct.pack("d", value)
    if isinstance(value, dict):
        return {name: plain(inner) for name, inner in value.items() if inner is not None}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    return value


def feature_values(feature):
    kind = feature.WhichOneof("kind")
    return kind and list(getattr(feature, kind).value)


def example_row(message):
    is_sequence = message.DESCRIPTOR.name == "SequenceExample"
    features = message.context if is_sequence else message.features
    row = {name: feature_values(feature) for name, feature in features.feature.items()}
    if is_sequence:
        lists = message.feature_lists.feature_list
        row[SEQUENCES] = {name: [feature_values(step) for step in steps.feature] for name, steps in lists.items()}
    return row


def message_row(message, enclosing=()):
    """The layout that docs/arrow.md describes."""
    enclosing = (*enclosing, message.DESCRIPTOR)

    def element(field, value):
        if field.enum_type:
            named = field.enum_type.values_by_number.get(value)
            return named.name if named else str(value)
        if not field.message_type:
            return value
        if not field.message_type.fields:
            return True
        if enclosing.count(field.message_type) > 1:
            return value.SerializeToString(deterministic=True)
        return message_row(value, enclosing)

    def whole(field):
        value = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            return [(key, element(field.message_type.fields_by_name["value"], value[key])) for key in sorted(value)]
        if field.is_repeated:
            return [element(field, item) for item in value]
        return None if field.has_presence and not message.HasField(field.name) else element(field, value)

    return {field.name: whole(field) for field in message.DESCRIPTOR.fields}


@over(RECORD_FILES)
def test_pyarrow_and_duckdb_read_what_tensorflow_reads(path, type_name, tmp_path):
    as_row = example_row if type_name.endswith("Example") else message_row
    expected = [plain(as_row(message)) for message in messages(path, type_name)]
    parquet = tmp_path / "table.parquet"
    assert not tfreflect("cat", path, "-o", parquet).stderr
    stream = pa.ipc.open_stream(tfreflect("cat", path, "--to", "arrow").stdout).read_all()
    stream.validate(full=True)
    for table in (stream, pq.read_table(parquet), pa.table(duckdb.read_parquet(str(parquet)))):
        assert plain(table.to_pylist()) == expected


def tfx_bsl_coders():
    """Its compiled part alone, since the package imports Apache Beam."""
    (library,) = Path(importlib.util.find_spec("tfx_bsl").origin).parent.glob("cc/tfx_bsl_extension*.so")
    return importlib.util.module_from_spec(importlib.util.spec_from_file_location("tfx_bsl_extension", library)).coders


@over(EXAMPLE_FILES)
def test_examples_are_laid_out_as_by_tfx_bsl(path, type_name):
    coders = tfx_bsl_coders()
    if type_name.endswith("SequenceExample"):
        theirs = coders.SequenceExamplesToRecordBatchDecoder(SEQUENCES).DecodeBatch(payloads(path))
    else:
        theirs = coders.ExamplesToRecordBatchDecoder().DecodeBatch(payloads(path))
    ours = pa.ipc.open_stream(tfreflect("cat", path, "--to", "arrow").stdout).read_all()
    assert [(column.name, str(column.type)) for column in ours.schema] == [
        (column.name, str(column.type).replace("large_", "")) for column in theirs.schema
    ]
    assert plain(ours.to_pylist()) == plain(theirs.to_pylist())


def test_readers_of_ipc_files_read_an_arrow_file(tmp_path):
    films, file = FIXTURES / "films.tfrecord", tmp_path / "films.arrow"
    tfreflect("cat", films, "-o", file)
    expected = [plain(example_row(message)) for message in messages(films, "tensorflow.Example")]
    assert plain(pa.ipc.open_file(file).read_all().to_pylist()) == plain(pl.read_ipc(file).to_dicts()) == expected


@over(EXAMPLE_FILES)
@pytest.mark.parametrize("flags", [["--to=parquet"], ["--to=arrow", "--flatten"]], ids=["parquet", "flat-arrow"])
def test_values_survive_the_round_trip(path, type_name, flags, tmp_path):
    back = tmp_path / "back.tfrecord"
    tfreflect("cat", "-", "-o", back, stdin=tfreflect("cat", path, *flags).stdout)
    rows = [[plain(example_row(message)) for message in messages(file, type_name)] for file in (path, back)]
    assert rows[0] == rows[1]


@over(EXAMPLE_FILES)
def test_tensorflow_parses_every_value_with_the_python_spec(path, type_name):
    spec = eval(tfreflect("records", "spec", path, "--python").stdout, {"tf": tf})
    rows = [example_row(message) for message in messages(path, type_name)]
    if type_name == "tensorflow.Example":
        features = tf.io.parse_example(payloads(path), spec)
    else:
        features, lists, _ = tf.io.parse_sequence_example(payloads(path), **spec)
        assert set(lists) == {name for row in rows for name in row[SEQUENCES]}
    assert set(features) == {name for row in rows for name in row} - {SEQUENCES}
    for name, tensor in features.items():
        values = tensor.values if isinstance(tensor, tf.SparseTensor) else tensor
        assert plain(np.ravel(values).tolist()) == plain([value for row in rows for value in row.get(name) or []])


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_tables_from_polars_become_examples(write, tmp_path):
    frame = pl.DataFrame(
        {
            "count": pl.Series([1, None], dtype=pl.UInt8),
            "kind": pl.Series(["cat", "dog"], dtype=pl.Categorical),
            "pair": pl.Series([[0.5, 1.0], [2.0, -0.0]], dtype=pl.Array(pl.Float32, 2)),
            "words": [["a", "é"], []],
        }
    )
    getattr(frame, write)(tmp_path / "table")
    tfreflect("cat", tmp_path / "table", "-o", tmp_path / "back.tfrecord")
    assert plain([example_row(row) for row in messages(tmp_path / "back.tfrecord", "tensorflow.Example")]) == plain(
        [
            {"count": [1], "kind": [b"cat"], "pair": [0.5, 1.0], "words": [b"a", "é".encode()]},
            {"kind": [b"dog"], "pair": [2.0, -0.0], "words": []},
        ]
    )


@pytest.mark.needs_data
def test_a_folder_of_shards_is_one_table_to_duckdb(tmp_path):
    shards = [WORKLOADS / "tabular.tfrecord", WORKLOADS / "tokens.tfrecord"]
    tfreflect("cat", *shards, "--flatten", "--where", "!(@label == 0)", "-o", f"{tmp_path}/out/")
    ones = sum(example_row(message)["label"][0] for message in messages(shards[0], "tensorflow.Example"))
    table = duckdb.read_parquet(f"{tmp_path}/out/*.parquet")
    assert table.aggregate("sum(label), count(input_ids), count(*)").fetchall() == [(ones, 1000, ones + 1000)]
