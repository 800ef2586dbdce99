"""Cursors against protobuf for Python: seeded sequences of operations, and the rewriter in examples/."""

import json
import shutil
import sys

import numpy
import pytest
import tensorflow as tf
from generate import tensorflow_pool
from google.protobuf.message import Message
from support import PROJECT, WORKLOADS, example, run

TYPES = ["GraphDef", "FunctionDef", "NodeDef", "TensorProto", "SequenceExample", "Event", "ConfigProto", "MetaGraphDef"]
TWIN = PROJECT / "benches" / "peers" / "rewrite_functions.py"


def parsed(name, digits):
    return type(tensorflow_pool().new(name)).FromString(bytes.fromhex(digits))


def copy(value):
    return type(value).FromString(value.SerializePartialToString()) if isinstance(value, Message) else value


def put(container, subscript, value):
    if isinstance(value, Message):
        container[subscript].CopyFrom(value)
    else:
        container[subscript] = value


def change_list(elements, given, step):
    first, second, ranks = step["first"], step["second"], step["ranks"]
    match step["operation"]:
        case "Push":
            elements.append(given[0])
        case "PushMessage":
            elements.add().MergeFrom(given[0])
        case "Insert":
            elements.insert(first, given[0])
        case "SetElement":
            put(elements, first, given[0])
        case "Extend":
            elements.extend(given)
        case "Remove" | "TakeElement":
            del elements[first]
        case "Swap":
            old_first, old_second = copy(elements[first]), copy(elements[second])
            put(elements, first, old_second)
            put(elements, second, old_first)
        case "Reverse":
            elements.reverse()
        case "Truncate":
            del elements[first:]
        case "Retain":
            for index in reversed(range(len(ranks))):
                if ranks[index] == 0:
                    del elements[index]
        case "SortByKey":
            keys = iter(ranks)
            elements.sort(key=lambda _: next(keys))
        case "Sort":
            elements.sort()
        case "MergeIntoEach":
            for element in elements:
                element.MergeFrom(given[0])
        case other:
            pytest.fail(other)


def change_map(entries, given, step):
    key, new = step["key"], given[min(given)]
    match step["operation"]:
        case "OrInsert" if key in entries:
            pass
        case "InsertEntry" | "OrInsert":
            put(entries, key, new)
        case "ExtendMap":
            entries.MergeFrom(given)
        case "OrMessage":
            entries[key].MergeFrom(new)
        case "RemoveEntry" | "TakeEntry":
            if key in entries:
                del entries[key]
        case "ClearMap":
            entries.clear()
        case "RetainEntries":
            for key, rank in zip(sorted(entries), step["ranks"], strict=True):
                if rank == 0:
                    del entries[key]
        case "MergeIntoValues":
            for value in entries.values():
                value.MergeFrom(new)
        case other:
            pytest.fail(other)


def change(message, step):
    for name, subscript in step["way"]:
        message = getattr(message, name) if subscript is None else getattr(message, name)[subscript]
    name, donor = step["field"], parsed(message.DESCRIPTOR.full_name, step["donor"])
    match step["operation"]:
        case "Set":
            for other, _ in donor.ListFields():
                if other.name != name:
                    donor.ClearField(other.name)
            message.ClearField(name)
            message.MergeFrom(donor)
        case "Clear" | "Take":
            message.ClearField(name)
        case "Merge":
            message.MergeFrom(donor)
        case "MergeInside":
            getattr(message, name).MergeFrom(getattr(donor, name))
        case _ if step["key"] is not None:
            change_map(getattr(message, name), getattr(donor, name), step)
        case _:
            change_list(getattr(message, name), getattr(donor, name), step)


def test_each_cursor_operation_does_what_pythons_does():
    lines = run(example("cursor_steps"), *(f"tensorflow.{name}" for name in TYPES)).stdout.splitlines()
    steps = [json.loads(line) for line in lines]
    assert len(steps) > 5000
    assert len({step["operation"] for step in steps}) == 28
    for step in steps:
        message, ours = parsed(step["type"], step["before"]), parsed(step["type"], step["after"])
        change(message, step)
        # As bytes, since a NaN is not equal to itself.
        assert message.SerializeToString(deterministic=True) == ours.SerializeToString(deterministic=True), step


@pytest.mark.needs_data
def test_the_rewriter_gives_what_its_python_twin_does(tmp_path):
    source, ours, theirs = WORKLOADS / "saved_model.pb", tmp_path / "ours.pb", tmp_path / "theirs.pb"
    assert run(example("rewrite_functions"), source, ours).stdout == run(sys.executable, TWIN, source, theirs).stdout
    original, *results = (parsed("tensorflow.SavedModel", path.read_bytes().hex()) for path in (source, ours, theirs))
    assert results[0] == results[1] != original


def test_the_rewriter_is_at_most_a_third_longer_than_its_twin():
    rust, python = (PROJECT / "examples" / "rewrite_functions.rs").read_text(), TWIN.read_text()
    assert len(rust.splitlines()) <= len(python.splitlines()) * 4 / 3
    assert len(rust) <= len(python) * 4 / 3


def test_a_rewritten_model_computes_the_same(tmp_path):
    module = tf.Module()
    module.weights = tf.Variable([2.0, 3.0])
    module.call = tf.function(lambda x: tf.identity(tf.identity(x) * module.weights) + 1)
    tf.saved_model.save(module, tmp_path / "old", module.call.get_concrete_function(tf.TensorSpec([2])))
    shutil.copytree(tmp_path / "old", tmp_path / "new", ignore=shutil.ignore_patterns("fingerprint.pb"))
    run(example("rewrite_functions"), tmp_path / "old" / "saved_model.pb", tmp_path / "new" / "saved_model.pb")
    loaded = tf.saved_model.load(tmp_path / "new")
    numpy.testing.assert_equal(loaded.call(tf.constant([1.0, 2.0])).numpy(), [3, 7])
