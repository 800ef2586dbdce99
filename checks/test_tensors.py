"""`tfreflect tensors` against TensorFlow, NumPy and safetensors."""

import gzip
import hashlib
import json
import os
import re
import sys

import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf
from support import CORPUS, PROJECT, REFERENCE_SCHEMA, WORKLOADS, expected, manifest, protoc, run, tfreflect
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

FIXTURES = PROJECT / "tests" / "fixtures" / "tensor"
MODEL_TYPES = {message.DESCRIPTOR.full_name: message for message in (GraphDef, MetaGraphDef, SavedModel)}
EXPECTED = expected()
MODELS = [
    (CORPUS / row["path"], row["type"], row["container"] != "binary")
    for row in manifest()
    if row["type"] in MODEL_TYPES and not EXPECTED[row["path"]].get("cpp_error")
] + [
    (FIXTURES / "dtypes.pb", "tensorflow.GraphDef", False),
    (WORKLOADS / "frozen_graph.pb", "tensorflow.GraphDef", False),
    (WORKLOADS / "saved_model.pb", "tensorflow.SavedModel", False),
]


def listing(*args):
    return [json.loads(line) for line in tfreflect("tensors", "--json", *args).stdout.splitlines()]


def archive(folder, *args):
    tfreflect("tensors", *args, "-o", folder / "all.npz")
    return np.load(folder / "all.npz")


def widened(tensor):
    """What TensorFlow reads, in a type that NumPy has of its own."""
    if tensor.dtype == tf.string:
        strings = np.array(tensor.numpy(), dtype=object)
        return strings.astype(f"S{max([1, *map(len, strings.ravel())])}")
    values = np.asarray(tensor.numpy())
    if values.dtype.names:
        return values.view(values.dtype[0])
    if values.dtype.type.__module__ == "numpy":
        return values
    return values.astype({"f": np.float32, "b": np.float32, "i": np.int8, "u": np.uint8}[tensor.dtype.name[0]])


def assert_same_bits(ours, theirs, name):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), name
    assert ours.tobytes() == theirs.tobytes(), name


def parsed(proto):
    return tf.io.parse_tensor(proto.SerializeToString(), tf.as_dtype(proto.dtype))


def constants(path, type_name, is_text):
    """The function, name and TensorProto of each constant."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if is_text:
        data = protoc(f"--descriptor_set_in={REFERENCE_SCHEMA}", f"--encode={type_name}", stdin=data).stdout
    model = MODEL_TYPES[type_name].FromString(data)
    for holder in getattr(model, "meta_graphs", [model]):
        graph = getattr(holder, "graph_def", holder)
        bodies = [(None, graph.node)] + [(f.signature.name, f.node_def) for f in graph.library.function]
        for function, nodes in bodies:
            yield from ((function, node.name, node.attr["value"].tensor) for node in nodes if node.op == "Const")


@pytest.mark.parametrize(("path", "type_name", "is_text"), MODELS, ids=lambda value: getattr(value, "name", ""))
def test_constants_match_tensorflow(path, type_name, is_text, tmp_path):
    wanted = list(constants(path, type_name, is_text))
    rows = [row for row in listing(path, "--type", type_name) if row["kind"] == "constant"]
    assert [(row.get("function"), row["name"]) for row in rows] == [(function, name) for function, name, _ in wanted]
    saved = archive(tmp_path, path, "--type", type_name)
    for row, (_, name, proto) in zip(rows, wanted, strict=True):
        assert (row["dtype"], row["shape"]) == (tf.as_dtype(proto.dtype).name, [d.size for d in proto.tensor_shape.dim])
        if row["dtype"] == "variant":
            written = tfreflect("tensors", path, row["id"], "--type", type_name, "--to", "binary").stdout
            assert TensorProto.FromString(written).variant_val == proto.variant_val
        else:
            assert_same_bits(saved[row["id"]], widened(parsed(proto)), name)


@pytest.mark.parametrize("path", [path for path, facts in EXPECTED.items() if "tensors" in facts])
@pytest.mark.needs_data
def test_checkpoints_of_the_corpus_match_tensorflow(path, tmp_path):
    wanted = EXPECTED[path]["tensors"]
    rows = {row["name"]: (row["dtype"], row["shape"]) for row in listing(CORPUS / path)}
    assert rows == {key: (facts["dtype"], facts["shape"]) for key, facts in wanted.items()}
    saved = archive(tmp_path, CORPUS / path)
    for key, facts in wanted.items():
        if facts["dtype"] == "string":
            strings = TensorProto.FromString(
                tfreflect("tensors", CORPUS / path, key, "--to", "binary").stdout
            ).string_val
            assert [len(string) for string in strings] == facts["lengths"]
            assert hashlib.sha256(b"".join(strings)).hexdigest() == facts["sha256_concat"]
        else:
            assert hashlib.sha256(saved[key].tobytes()).hexdigest() == facts["sha256"]


@pytest.mark.needs_data
def test_an_index_with_snappy_blocks_lists_without_its_data():
    [(path, facts)] = [(path, facts) for path, facts in EXPECTED.items() if "shapes" in facts]
    assert {row["name"]: row["shape"] for row in listing(CORPUS / path)} == facts["shapes"]


def test_tensorflow_reads_back_every_dtype():
    for _, name, proto in constants(FIXTURES / "dtypes.pb", "tensorflow.GraphDef", False):
        if name.endswith(("/list", "/empty")):
            ours = TensorProto.FromString(tfreflect("tensors", FIXTURES / "dtypes.pb", name, "--to", "binary").stdout)
            assert ours.dtype == proto.dtype
            assert_same_bits(widened(parsed(ours)), widened(parsed(proto)), name)


def test_tensorflow_uses_the_handles_and_variants_that_we_write():
    def rewritten(dtype, *args):
        return tf.io.parse_tensor(tfreflect("tensors", *args, "--to", "binary").stdout, dtype)

    handle = rewritten(tf.resource, FIXTURES / "resource.pb", "--type", "TensorProto")
    assert tf.io.serialize_tensor(handle).numpy() == (FIXTURES / "resource.pb").read_bytes()
    elements = rewritten(tf.variant, FIXTURES / "variant.index", "list")
    stacked = tf.raw_ops.TensorListStack(input_handle=elements, element_shape=[2], element_dtype=tf.float32)
    assert stacked.numpy().tolist() == [[1, 2], [3, 4]]


def test_safetensors_and_npy_hold_what_npz_does(tmp_path):
    saved = archive(tmp_path, FIXTURES / "dtypes")
    remarks = tfreflect("tensors", FIXTURES / "dtypes", "-o", tmp_path / "all.safetensors").stderr.decode()
    loaded = safetensors.numpy.load_file(tmp_path / "all.safetensors")
    assert set(saved) - set(loaded) == set(re.findall("left out `(.*)`", remarks)) == {"string", "complex128"}
    for name, values in loaded.items():
        assert_same_bits(values, saved[name], name)
    for name in ["bfloat16", "string", "complex128"]:
        tfreflect("tensors", FIXTURES / "dtypes", name, "-o", tmp_path / "one.npy")
        assert_same_bits(np.load(tmp_path / "one.npy"), saved[name], name)


@pytest.mark.parametrize("is_v1", [False, True])
def test_a_large_partitioned_checkpoint_matches_tensorflow(is_v1, tmp_path):
    """Enough keys for several table blocks, and slices whose offsets take three bytes in a key."""
    rng = np.random.default_rng(0)
    arrays = {f"layer{n}/{rng.bytes(100).hex()}": rng.normal(size=n % 5).astype(np.float32) for n in range(1500)}
    table = rng.normal(size=(20_000, 6))
    blocks = [(row, rows, column) for row, rows in [(0, 64), (64, 8128), (8192, 11_808)] for column in (0, 3)]
    names = [*arrays, *["table"] * len(blocks)]
    specs = [""] * len(arrays) + [f"20000 6 {row},{rows}:{column},3" for row, rows, column in blocks]
    tensors = [*arrays.values(), *(table[row : row + rows, column : column + 3] for row, rows, column in blocks)]
    prefix = str(tmp_path / "model")
    if is_v1:
        tf.raw_ops.SaveSlices(filename=prefix, tensor_names=names, shapes_and_slices=specs, data=tensors)
    else:
        tf.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=specs, tensors=tensors)
    saved = archive(tmp_path, prefix)
    assert len(saved) == len(arrays) + 1
    for name, values in (arrays | {"table": table}).items():
        assert_same_bits(saved[name], values, name)


def test_a_checkpoint_sharded_by_size_matches_tensorflow(tmp_path):
    weights = tf.Variable(np.random.default_rng(1).normal(size=(50, 7, 9)), name="weights")
    options = tf.train.CheckpointOptions(experimental_sharding_callback=tf.train.experimental.MaxShardSizePolicy(4000))
    prefix = tf.train.Checkpoint(w=weights).write(str(tmp_path / "model"), options)
    assert len(list(tmp_path.glob("model.data-*"))) > 3
    tfreflect("tensors", prefix, "weights", "-o", tmp_path / "w.npy")
    assert_same_bits(np.load(tmp_path / "w.npy"), weights.numpy(), "weights")


@pytest.mark.parametrize("shape", [(), (0, 3), (40,), (1000,), (1001,), (3, 40), (2, 3, 4), (7, 8, 30), (2, 1, 9, 100)])
def test_layout_and_statistics_are_those_of_numpy(shape):
    values = np.random.default_rng(2).integers(-999, 9999, shape)
    proto = tf.make_tensor_proto(values).SerializeToString()
    lines = tfreflect("tensors", "-", ".", "--type", "TensorProto", stdin=proto).stdout.decode().splitlines()
    assert lines[1:-1] == str(values).splitlines()
    shown = json.loads(tfreflect("tensors", "-", ".", "--type", "TensorProto", "--json", stdin=proto).stdout)
    assert shown["values"] == values.ravel().tolist()
    if values.size:
        assert (shown["min"], shown["max"], shown["mean"]) == (values.min(), values.max(), pytest.approx(values.mean()))


def test_a_large_checkpoint_is_exported_one_tensor_at_a_time(tmp_path):
    count, size = 24, 16 << 20
    names, prefix = [f"w{n}" for n in range(count)], str(tmp_path / "model")
    tensors = [tf.ones([size // 4])] * count
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=[""] * count, tensors=tensors)
    # A child inherits its parent's peak memory, so the command is started from a small process.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True)"
    measure += "; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    output = tmp_path / "all.safetensors"
    kilobytes = run(sys.executable, "-c", measure, os.environ["TFREFLECT_BIN"], "tensors", prefix, "-o", output).stdout
    assert output.stat().st_size > count * size
    assert int(kilobytes) * 1024 < 5 * size
