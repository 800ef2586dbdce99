"""Snappy that is written here is read by TensorFlow and by Hadoop's own codec."""

import tensorflow as tf
from pyspark.java_gateway import launch_gateway
from support import PROJECT, tfreflect

SOURCE = PROJECT / "tests" / "fixtures" / "containers" / "by_tensorflow.tfrecord"


def test_tensorflow_reads_our_snappy(tmp_path):
    tfreflect("cat", SOURCE, "-o", tmp_path / "plain.tfrecord")
    tfreflect("cat", SOURCE, "--compression", "snappy", "-o", tmp_path / "snappy.tfrecord")
    plain = list(tf.data.TFRecordDataset(str(tmp_path / "plain.tfrecord")).as_numpy_iterator())
    assert len(plain) == 5
    assert list(tf.data.TFRecordDataset(str(tmp_path / "snappy.tfrecord"), "SNAPPY").as_numpy_iterator()) == plain


def test_hadoop_reads_our_snappy(tmp_path):
    tfreflect("cat", SOURCE, "-o", tmp_path / "part.tfrecord.snappy")
    gateway = launch_gateway()
    java = gateway.jvm
    codec = java.org.apache.hadoop.io.compress.SnappyCodec()
    codec.setConf(java.org.apache.hadoop.conf.Configuration())
    source = codec.createInputStream(java.java.io.FileInputStream(str(tmp_path / "part.tfrecord.snappy")))
    is_same = source.readAllBytes() == tfreflect("cat", SOURCE, "--to", "tfrecord").stdout
    gateway.shutdown()
    assert is_same
