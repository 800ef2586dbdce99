#!/usr/bin/env python3
"""Copies Examples, giving each byte string a random length from 1 to 16: ragged.py INPUT OUTPUT."""

import random
import sys

import tensorflow as tf


def main(source: str, target: str) -> None:
    lengths = random.Random(1)
    with tf.io.TFRecordWriter(target) as writer:
        for record in tf.data.TFRecordDataset(source):
            example = tf.train.Example.FromString(record.numpy())
            for feature in example.features.feature.values():
                for at, value in enumerate(feature.bytes_list.value):
                    feature.bytes_list.value[at] = (value * 2)[: lengths.randint(1, 16)]
            writer.write(example.SerializeToString())


if __name__ == "__main__":
    main(*sys.argv[1:])
