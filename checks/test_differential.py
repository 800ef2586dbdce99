"""Binary, text and JSON against protobuf for Python, on random and mutated messages of every TensorFlow type.

The conversions go through the conformance testee, which answers thousands of requests in one process.
TFREFLECT_TESTEE names it.
"""

import os
import random
import struct

import pytest
from generate import Generator, mutate_binary, mutate_tokens, tensorflow_pool
from google.protobuf import empty_pb2, json_format, text_format
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from support import REFERENCE_SCHEMA, protoc, run

POOL = tensorflow_pool()
PAYLOAD_FIELD = {"binary": 1, "json": 2, "text": 8}
WIRE_FORMAT = {"binary": 1, "json": 2, "text": 4}
# Python reads bad base64, a bool as a float, and a fraction or a huge number as an enum. The mapping allows none.
PYTHONS_LAXITIES = [b"is not base64", b"but found `true`", b"as enum requires", b"out of range for enum"]
PARSE_ERROR, RUNTIME_ERROR, SERIALIZE_ERROR = 1, 2, 6


def delimited(number, payload):
    head, length = [number << 3 | 2], len(payload)
    while length >= 0x80:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + payload


@pytest.fixture(scope="module")
def convert():
    testee = os.environ["TFREFLECT_TESTEE"]

    def convert(cases, source, target, tier="document", refusal=lambda reason: None):
        """For each (type name, payload), the output, or else what `refusal` makes of the error."""
        head = bytes([3 << 3, WIRE_FORMAT[target]])
        requests = [head + delimited(4, name.encode()) + delimited(PAYLOAD_FIELD[source], data) for name, data in cases]
        stream = run(testee, tier, stdin=b"".join(struct.pack("<I", len(r)) + r for r in requests)).stdout
        outputs, at = [], 0
        for case in cases:
            (length,) = struct.unpack_from("<I", stream, at)
            (answer,) = UnknownFieldSet(empty_pb2.Empty.FromString(stream[at + 4 : at + 4 + length]))
            assert answer.field_number not in (RUNTIME_ERROR, SERIALIZE_ERROR), (case, answer.data)
            outputs.append(refusal(answer.data) if answer.field_number == PARSE_ERROR else answer.data)
            at += 4 + length
        return outputs

    return convert


@pytest.fixture(scope="module")
def messages():
    generator = Generator(1)
    return [generator.message(name) for name in POOL.types * 2]


def write(message, form):
    if form == "binary":
        return message.SerializePartialToString(deterministic=True)
    if form == "text":
        return text_format.MessageToString(message).encode()
    return json_format.MessageToJson(message, descriptor_pool=POOL.pool).encode()


def read(name, payload, form):
    """The content as protobuf for Python reads it, in its own canonical binary, or None if it refuses."""
    message = POOL.new(name)
    try:
        if form == "binary":
            message.MergeFromString(payload)
        elif form == "text":
            text_format.Parse(payload, message, descriptor_pool=POOL.pool)
        else:
            json_format.Parse(payload, message, descriptor_pool=POOL.pool)
    except (DecodeError, text_format.ParseError, json_format.ParseError, ValueError):
        return None
    return write(message, "binary")


def written(messages, form):
    return [(message.DESCRIPTOR.full_name, write(message, form)) for message in messages]


@pytest.mark.parametrize("tier", ["document", "message"])
@pytest.mark.parametrize("form", ["binary", "text", "json"])
def test_each_reads_what_the_other_writes(convert, messages, form, tier):
    binaries = written(messages, "binary")
    ours_read = convert(written(messages, form), form, "binary", tier)
    ours_written = convert(binaries, "binary", form, tier)
    for (name, binary), parsed, printed in zip(binaries, ours_read, ours_written, strict=True):
        assert parsed is not None, (name, binary.hex())
        assert read(name, parsed, "binary") == binary, name
        assert read(name, printed, form) == binary, (name, printed)


def disagreements(convert, cases, form):
    """The cases that the two read differently, with our reading."""
    outputs = convert(cases, form, "binary")
    assert 0.02 < outputs.count(None) / len(cases) < 0.98
    for (name, payload), output in zip(cases, outputs, strict=True):
        if read(name, payload, form) != (output and read(name, output, "binary")):
            yield name, payload, output


def ask_protoc(action, name, payload):
    done = protoc(f"--descriptor_set_in={REFERENCE_SCHEMA}", f"--{action}={name}", stdin=payload, status=None)
    return None if done.returncode or b"invalid UTF-8" in done.stderr else done.stdout


def without_duplicate_keys(text):
    """protoc prints every entry of a map, sorted, where only the last with each key counts."""
    if text is None:
        return None
    blocks = [[]]
    for line in text.splitlines():
        if line.endswith(b"{"):
            blocks.append([line])
        elif line.strip() == b"}":
            block = blocks.pop()
            previous = blocks[-1][-1] if blocks[-1] else None
            if isinstance(previous, list) and previous[:2] == block[:2] and block[1:] and b" key: " in block[1]:
                blocks[-1].pop()
            blocks[-1].append(block)
        else:
            blocks[-1].append(line)
    return blocks


def test_mutated_binary_reads_the_same(convert, messages):
    """Where upb and the C++ runtime differ, the C++ runtime decides."""
    rng = random.Random(2)
    cases = [(name, mutate_binary(binary, rng)) for name, binary in written(messages, "binary") * 8]
    for name, payload, output in disagreements(convert, cases, "binary"):
        ours, theirs = output and ask_protoc("decode", name, output), ask_protoc("decode", name, payload)
        assert without_duplicate_keys(ours) == without_duplicate_keys(theirs), (name, payload.hex())


def test_mutated_text_reads_the_same(convert, messages):
    """Python's parser has a syntax of its own at the edges. There protoc decides."""
    rng = random.Random(3)
    cases = [(name, mutate_tokens(text.decode(), rng).encode()) for name, text in written(messages, "text") * 3]
    for name, payload, output in disagreements(convert, cases, "text"):
        theirs = ask_protoc("encode", name, payload)
        assert (output and read(name, output, "binary")) == (theirs and read(name, theirs, "binary")), (name, payload)


def test_mutated_json_reads_the_same(convert, messages):
    rng = random.Random(4)
    cases = [(name, mutate_tokens(text.decode(), rng).encode()) for name, text in written(messages, "json") * 5]
    found = list(disagreements(convert, cases, "json"))
    reasons = convert([case[:2] for case in found], "json", "binary", refusal=bytes)
    for (name, payload, output), reason in zip(found, reasons, strict=True):
        assert output is None, (name, payload)
        assert any(laxity in reason for laxity in PYTHONS_LAXITIES), (name, payload, reason)
