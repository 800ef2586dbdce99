"""`tfreflect scalars` against TensorFlow and TensorBoard."""

import csv
import io
import json
import os
import queue
import subprocess
import threading

import numpy as np
import pytest
import tensorflow as tf
from support import CORPUS, PROJECT, WORKLOADS, manifest, tfreflect
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
from tensorflow.core.util.event_pb2 import Event

LOGS = [CORPUS / row["path"] for row in manifest() if row["type"] == "tensorflow.Event"]
PATIENCE = 60


def points(*args):
    rows = csv.reader(io.StringIO(tfreflect("scalars", "--csv", *args).stdout.decode()))
    assert next(rows) == ["run", "tag", "step", "wall_time", "value"]
    return [(run, tag, int(step), float(time), float(value).hex()) for run, tag, step, time, value in rows]


def read_by_tensorflow(path):
    plugins = {}
    for record in tf.compat.v1.io.tf_record_iterator(str(path)):
        event = Event.FromString(record)
        for value in event.summary.value:
            plugin = plugins.setdefault(value.tag, value.metadata.plugin_data.plugin_name)
            if value.HasField("simple_value"):
                yield value.tag, event.step, event.wall_time, value.simple_value.hex()
            elif plugin == "scalars":
                yield value.tag, event.step, event.wall_time, float(tf.make_ndarray(value.tensor)).hex()


@pytest.mark.parametrize("path", [*LOGS, WORKLOADS / "events.tfevents"], ids=lambda path: path.name)
def test_every_point_matches_tensorflow(path):
    wanted = list(read_by_tensorflow(path))
    assert [point[1:] for point in points(path)] == wanted
    rows = map(json.loads, tfreflect("scalars", "--json", path).stdout.splitlines())
    assert [(row["tag"], row["step"], row["wall_time"], float(row["value"]).hex()) for row in rows] == wanted


@pytest.mark.parametrize("folder", [CORPUS, PROJECT / "tests" / "fixtures" / "events"], ids=["corpus", "fixtures"])
def test_runs_and_tags_are_those_of_tensorboard(folder):
    board = EventMultiplexer(tensor_size_guidance={"scalars": 0}, purge_orphaned_data=False)
    board.AddRunsFromDirectory(str(folder)).Reload()
    wanted = [
        (run, tag, event.step, event.wall_time, float(tf.make_ndarray(event.tensor_proto)).hex())
        for run, tags in board.PluginRunToTagToContent("scalars").items()
        for tag in tags
        for event in board.Tensors(run, tag)
    ]
    assert wanted
    assert sorted(points(folder)) == sorted(wanted)


def test_follow_keeps_up_with_a_live_writer(tmp_path):
    command = [os.environ["TFREFLECT_BIN"], "scalars", "--follow", "--json", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        lines = queue.Queue()
        threading.Thread(target=lambda: [lines.put(line) for line in follower.stdout], daemon=True).start()
        try:
            for run in ["first", "second"]:
                writer = tf.summary.create_file_writer(str(tmp_path / run))
                for step in range(3):
                    with writer.as_default():
                        tf.summary.scalar("loss", 0.1 * step, step)
                    writer.flush()
                    row = json.loads(lines.get(timeout=PATIENCE))
                    assert (row["run"], row["step"], row["value"]) == (run, step, float(np.float32(0.1 * step)))
        finally:
            follower.terminate()
