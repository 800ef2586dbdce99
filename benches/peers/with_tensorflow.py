#!/usr/bin/env python3
"""Prints the seconds that TensorFlow takes to count, and to parse, the Examples of the tabular workload's layout.

Importing TensorFlow is not counted.
"""

import sys
import timeit
from typing import Any

import tensorflow as tf

SPEC = {
    "label": tf.io.FixedLenFeature([], tf.int64),
    **{f"dense_{column}": tf.io.FixedLenFeature([], tf.float32) for column in range(13)},
    **{f"cat_{column}": tf.io.FixedLenFeature([], tf.string) for column in range(26)},
}


def seconds(dataset: Any) -> float:  # noqa: ANN401
    return min(timeit.repeat(lambda: dataset.reduce(0, lambda count, _: count + 1).numpy(), number=1, repeat=3))


if __name__ == "__main__":
    batches = tf.data.TFRecordDataset(sys.argv[1], buffer_size=1 << 20).batch(4096)
    parsed = batches.map(lambda batch: tf.io.parse_example(batch, SPEC), num_parallel_calls=tf.data.AUTOTUNE)
    print(seconds(batches), seconds(parsed.prefetch(2)))
