"""Text format against protoc, byte for byte and in both directions."""

import gzip
import random
import struct

import pytest
from generate import Generator, mutate_binary, tensorflow_pool
from support import CORPUS, REFERENCE_SCHEMA, WORKLOADS, manifest, protoc, tfreflect

FILES = [(CORPUS / row["path"], row["type"], row["container"]) for row in manifest()]
FILES = [file for file in FILES if file[2] in ("binary", "text")] + [
    (WORKLOADS / "saved_model.pb", "tensorflow.SavedModel", "binary"),
    (WORKLOADS / "frozen_graph.pb", "tensorflow.GraphDef", "binary"),
]


def reference(action, name, given, status=0):
    return protoc(f"--descriptor_set_in={REFERENCE_SCHEMA}", f"--{action}={name}", stdin=given, status=status)


def cat(name, source, target, given, status=0):
    return tfreflect("cat", "--type", name, "--from", source, "--to", target, "-", stdin=given, status=status)


def assert_same_text(ours, theirs):
    """Names the first line that differs: pytest's own diff of megabytes takes minutes."""
    for number, (our_line, their_line) in enumerate(zip(ours.split(b"\n"), theirs.split(b"\n"), strict=False), 1):
        assert our_line[:2000] == their_line[:2000], f"line {number}"
    is_same = ours == theirs
    assert is_same


def assert_both_ways(name, binary):
    text = reference("decode", name, binary).stdout
    assert_same_text(cat(name, "binary", "text", binary).stdout, text)
    assert_same_text(reference("decode", name, cat(name, "text", "binary", text).stdout).stdout, text)


@pytest.mark.parametrize(("path", "name", "container"), FILES, ids=["/".join(file[0].parts[-2:]) for file in FILES])
def test_real_files_print_as_in_protoc(path, name, container):
    given = path.read_bytes()
    if container == "text":
        given = gzip.decompress(given) if given.startswith(b"\x1f\x8b") else given
        encoded = reference("encode", name, given, status=None)
        if encoded.returncode:
            # TensorFlow's own multi-line strings are the one thing that is read beyond protoc.
            tfreflect("cat", "--type", name, path, status=0 if b"<<END" in given else 2)
            return
        given = encoded.stdout
    decoded = reference("decode", name, given, status=None)
    if decoded.returncode:
        tfreflect("cat", "--type", name, path, status=2)
    else:
        assert_same_text(tfreflect("cat", "--type", name, path).stdout, decoded.stdout)


@pytest.mark.parametrize("name", ["saved_model.pb", "frozen_graph.pb"])
@pytest.mark.needs_data
def test_the_workloads_read_back_from_text(name):
    path, message_type, _ = next(file for file in FILES if file[0] == WORKLOADS / name)
    assert_both_ways(message_type, path.read_bytes())


def test_floats_print_as_in_protoc():
    rng = random.Random(1)
    decimals = [rng.randrange(10 ** rng.randint(1, 17)) * 10.0 ** rng.randint(-50, 20) for _ in range(100_000)]
    tensor = tensorflow_pool().new("tensorflow.TensorProto")
    tensor.float_val.extend([*decimals, *struct.unpack("<200000f", rng.randbytes(800_000))])
    tensor.float_val.extend(2.0**power for power in range(-149, 128))
    tensor.double_val.extend([*decimals, *struct.unpack("<50000d", rng.randbytes(400_000))])
    tensor.double_val.extend(2.0**power for power in range(-1074, 1024))
    assert_both_ways("tensorflow.TensorProto", tensor.SerializeToString())


@pytest.mark.parametrize("seed", range(30))
def test_random_messages_print_as_in_protoc(seed):
    generator = Generator(seed)
    message = generator.message(generator.random.choice(tensorflow_pool().large_types), budget=2000)
    assert_both_ways(message.DESCRIPTOR.full_name, message.SerializeToString())


def test_unknown_fields_print_as_in_protoc():
    """Mutated messages, each as the bytes of an unknown field, where protoc guesses at their structure."""
    generator = Generator(2)
    wrapper = tensorflow_pool().new("tensorflow.BytesList")
    for _ in range(5000):
        binary = generator.message(generator.random.choice(tensorflow_pool().types)).SerializeToString()
        wrapper.value.append(mutate_binary(binary, generator.random))
    name, binary = "tensorflow.CloseSessionResponse", wrapper.SerializeToString()
    assert_same_text(cat(name, "binary", "text", binary).stdout, reference("decode", name, binary).stdout)
