#!/usr/bin/env python3
"""Writes the five workloads into a folder, with TensorFlow: workloads.py FOLDER."""

import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework import convert_to_constants

RANDOM = np.random.default_rng(1)


def write_examples(path: Path, rows: Iterable[dict[str, list[bytes] | list[int] | list[float]]]) -> None:
    kinds = {bytes: "bytes_list", int: "int64_list", float: "float_list"}
    with tf.io.TFRecordWriter(str(path)) as writer:
        for row in rows:
            example = tf.train.Example()
            for name, values in row.items():
                getattr(example.features.feature[name], kinds[type(values[0])]).value.extend(values)
            writer.write(example.SerializeToString())


def click_row() -> dict[str, list[bytes] | list[int] | list[float]]:
    row: dict[str, list[bytes] | list[int] | list[float]] = {"label": [int(RANDOM.random() < 0.5)]}
    for column in range(13):
        row[f"dense_{column}"] = [float(RANDOM.exponential())]
    for column in range(26):
        row[f"cat_{column}"] = [RANDOM.bytes(4).hex().encode()]
    return row


def token_row() -> dict[str, list[bytes] | list[int] | list[float]]:
    return {"input_ids": RANDOM.zipf(1.1, 512).clip(max=50256).tolist(), "embedding": RANDOM.normal(size=256).tolist()}


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    keras.utils.set_random_seed(1)
    write_examples(folder / "tabular.tfrecord", (click_row() for _ in range(5000)))
    write_examples(folder / "tokens.tfrecord", (token_row() for _ in range(1000)))

    mobile = tf.function(keras.applications.MobileNetV2(alpha=0.35, classes=100, weights=None))
    frozen = convert_to_constants.convert_variables_to_constants_v2(
        mobile.get_concrete_function(tf.TensorSpec((1, 224, 224, 3)))
    )
    tf.io.write_graph(frozen.graph, str(folder), "frozen_graph.pb", as_text=False)

    with tempfile.TemporaryDirectory() as scratch:
        log = tf.summary.create_file_writer(scratch)
        with log.as_default():
            for point in range(20_000):
                tag = ("loss", "accuracy", "learning_rate", "grad_norm")[point % 4]
                tf.summary.scalar(tag, RANDOM.random(), step=point // 4)
        log.close()
        shutil.move(next(Path(scratch).glob("events.*")), folder / "events.tfevents")
        keras.applications.EfficientNetV2S(weights=None).export(scratch, verbose=False)
        shutil.move(Path(scratch) / "saved_model.pb", folder / "saved_model.pb")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
