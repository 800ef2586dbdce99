"""`get`, `edit` and `diff` on real files, against the same jobs done in Python."""

import json
import os
import signal
import subprocess
import time

import keras
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from support import CORPUS, WORKLOADS, manifest, run, tfreflect
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel


def files_of(type_name, workload):
    rows = [row for row in manifest() if row["type"] == type_name and "REFUSES" not in row["note"]]
    found = [(CORPUS / row["path"], row["container"]) for row in rows if not row["path"].endswith(".gz")]
    return [*found, (WORKLOADS / workload, "binary")]


GRAPHS = files_of("tensorflow.GraphDef", "frozen_graph.pb")
MODELS = files_of("tensorflow.SavedModel", "saved_model.pb")


def load(kind, path, container):
    return text_format.Parse(path.read_bytes(), kind()) if container == "text" else kind.FromString(path.read_bytes())


def clear_devices(message):
    for field, value in message.ListFields():
        if field.name == "device":
            message.ClearField("device")
        elif field.message_type and field.message_type.GetOptions().map_entry:
            for entry in value.values() if field.message_type.fields_by_name["value"].message_type else ():
                clear_devices(entry)
        elif field.message_type:
            for inner in value if field.is_repeated else [value]:
                clear_devices(inner)


@pytest.mark.parametrize(("path", "container"), GRAPHS)
def test_get_strides(path, container):
    nodes = load(GraphDef, path, container).node
    expected = [str(i) for node in nodes if node.op == "Conv2D" for i in node.attr["strides"].list.i]
    got = tfreflect("get", 'node[op == "Conv2D"].attr["strides"].list.i', path, "--type", "GraphDef")
    assert got.stdout.decode().split() == expected


@pytest.mark.parametrize(("path", "container"), MODELS)
def test_get_function_names_and_clear_devices(path, container, tmp_path):
    model = load(SavedModel, path, container)
    got = tfreflect("get", "meta_graphs[0].graph_def.library.function[*].signature.name", path, "--type", "SavedModel")
    assert got.stdout.decode().split() == [f.signature.name for f in model.meta_graphs[0].graph_def.library.function]
    tfreflect("edit", path, "--type", "SavedModel", "--clear", "..device", "-o", tmp_path / "portable.pb")
    clear_devices(model)
    assert SavedModel.FromString((tmp_path / "portable.pb").read_bytes()) == model


def large_graph(path, node):
    piece = GraphDef(node=[node]).SerializeToString()
    path.write_bytes(piece * (100_000_000 // len(piece)))
    return path


SMALL_NODE = {"name": "add_1", "op": "Add", "input": ["a", "b"], "device": "/cpu:0", "attr": {"T": {"type": 1}}}
LARGE_NODE = {"op": "Const", "device": "/cpu:0", "attr": {"value": {"tensor": {"tensor_content": bytes(1 << 20)}}}}


@pytest.mark.parametrize(("node", "times"), [(SMALL_NODE, 8), (LARGE_NODE, 2.5)], ids=["small", "large"])
def test_peak_memory_of_an_edit(node, times, tmp_path):
    graph = large_graph(tmp_path / "graph.pb", node)
    command = (os.environ["TFREFLECT_BIN"], "edit", graph, "--clear", "..device", "-o", tmp_path / "out.pb")
    ratio = int(run("time", "-f%M", *command, "--type", "GraphDef").stderr.split()[-1]) * 1024 / graph.stat().st_size
    print(f"peak memory: {ratio:.2f} times the file")
    assert ratio < times


def test_a_killed_write_leaves_the_old_file(tmp_path):
    graph = large_graph(tmp_path / "graph.pb", SMALL_NODE)
    before = graph.read_bytes()
    process = subprocess.Popen([os.environ["TFREFLECT_BIN"], "edit", graph, "--clear", "..device", "--in-place"])
    while len(list(tmp_path.iterdir())) == 1 and process.poll() is None:
        time.sleep(0.001)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert graph.read_bytes() == before


class Looping(tf.Module):
    def __init__(self, offset):
        self.offset = offset
        self.scale = tf.Variable([1.0, 2.0], name="scale")
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), -1)

    @tf.function
    def step(self, x):
        return x * self.scale + self.offset

    @tf.function(input_signature=[tf.TensorSpec([2]), tf.TensorSpec([], tf.string)])
    def __call__(self, x, word):
        x = tf.while_loop(lambda i, _: i < 3, lambda i, x: (i + 1, self.step(x)), (0, x))[1]
        return tf.cond(self.table.lookup(word) > 0, lambda: -x, lambda: x)


def differences(old, new, *flags, status):
    done = tfreflect("diff", old, new, "--json", *flags, status=status)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_two_exports_of_a_keras_model_are_equal(tmp_path):
    layers = [keras.layers.LSTM(4), keras.layers.Dense(3, "swish"), keras.layers.BatchNormalization()]
    model = keras.Sequential([keras.Input((6, 3)), *layers, keras.layers.Dense(2, "swish")])
    for name in "ab":
        model.export(tmp_path / name, verbose=False)
    assert differences(tmp_path / "a", tmp_path / "b", status=1)
    assert differences(tmp_path / "a", tmp_path / "b", "--ignore-generated-ids", status=0) == []


def test_a_changed_constant_or_variable_shows_as_just_that(tmp_path):
    retrained = Looping(3.0)
    retrained.scale.assign([1.0, 2.5])
    for name, module in {"a": Looping(3.0), "b": Looping(3.0), "c": Looping(4.0), "d": retrained}.items():
        tf.saved_model.save(module, str(tmp_path / name))
    old, flag = tmp_path / "a", "--ignore-generated-ids"
    assert differences(old, tmp_path / "b", flag, status=0) == []
    # `step` is traced twice, and each trace has the constant.
    constants = differences(old, tmp_path / "c", flag, status=1)
    assert [(each["old"]["floatVal"], each["new"]["floatVal"]) for each in constants] == [([3], [4])] * 2
    (variable,) = differences(old, tmp_path / "d", flag, status=1)
    assert variable["variable"].startswith("scale/")
    assert differences(old, tmp_path / "d", flag, "--atol", "0.5", status=0) == []


def test_tensorflow_runs_an_edited_folder(tmp_path):
    tf.saved_model.save(Looping(3.0), str(tmp_path / "old"))
    offset = '..node_def[attr["value"].tensor.float_val == 3].attr["value"].tensor.float_val'
    tfreflect("edit", tmp_path / "old", "--clear", "..device", "--set", f"{offset}=[0]", "-o", tmp_path / "new")
    assert not (tmp_path / "new" / "fingerprint.pb").exists()
    result = tf.saved_model.load(str(tmp_path / "new"))(tf.constant([1.0, 1.0]), tf.constant("a"))
    np.testing.assert_array_equal(result, [-1, -8])
