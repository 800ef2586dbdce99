"""Small hostile inputs are refused, and awkward ones take linear time and memory, in 1 GB of address space.

The caps on processor time are many times what is needed, and far below what a quadratic pass would take.
"""

import gzip
import os
import resource
import subprocess

import pytest
from support import WORKLOADS

MIB = 1 << 20


def varint(number):
    groups = [number >> shift & 0x7F | 0x80 for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([*groups[:-1], groups[-1] & 0x7F])


def field(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def nested(heads):
    """`heads` gives what precedes each level's length, from the inside out."""
    parts, size = [], 0
    for head in heads:
        parts.append(head + varint(size))
        size += len(parts[-1])
    return b"".join(reversed(parts))


def capped(*args, seconds):
    """The command's exit status and standard error. Passing a cap ends it by a signal."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1000 * MIB, 1000 * MIB))
        resource.setrlimit(resource.RLIMIT_STACK, (2 * MIB, 2 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    command = [os.environ["TFREFLECT_BIN"], *args]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=cap, check=False)
    return done.returncode, done.stderr.decode()


ANY = "google.protobuf.Any"
ANY_URL = b"type.googleapis.com/google.protobuf.Any"
HOSTILE = {
    "deep binary": (["--type", "AttrValue"], lambda: nested([b"\x12", b"\x12", b"\x52"] * 30_000), "depth"),
    "deep groups": (["--type", "NodeDef", "--from", "binary"], lambda: b"\x7b" * 100_000 + b"\x7c" * 100_000, "depth"),
    "deep text": (["--type", "AttrValue"], lambda: b"func{attr{value{" * 1400, "depth"),
    "deep skipped text": (["--type", "AttrValue", "--lenient"], lambda: b"a{" * 100_000, "depth"),
    "deep Any in text": (["--type", ANY], lambda: b"[%s]{" % ANY_URL * 20_000, "depth"),
    "deep Any to JSON": (
        ["--type", ANY, "--to", "json"],
        lambda: nested([field(1, ANY_URL) + b"\x12"] * 20_000),
        "depth",
    ),
    "deep Any in JSON": (["--type", ANY], lambda: b'{"@type":"%s","value":' % ANY_URL * 20_000, "depth"),
    "deep JSON": (["--type", "AttrValue"], lambda: b'{"func":{"attr":{"a":' * 20_000, "depth"),
    "deep skipped JSON": (["--type", "AttrValue", "--lenient"], lambda: b'{"a":' + b"[" * 100_000, "depth"),
    "gzip bomb": (["--type", "GraphDef"], lambda: gzip.compress(b"\x0a\x00" * (8 * MIB)) * 250, "expansion"),
    "gzip bomb of text": (["--type", "GraphDef"], lambda: gzip.compress(b"node {}\n" * (2 * MIB)) * 250, "expansion"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_input_is_refused_by_name(name, tmp_path):
    options, make, limit = HOSTILE[name]
    (tmp_path / "input").write_bytes(make())
    status, error = capped("cat", *options, tmp_path / "input", seconds=10)
    assert status == 2, error
    assert f"{limit} limit" in error
    assert f"--max-{limit}" in error


def test_a_length_is_not_taken_on_its_word(tmp_path):
    (tmp_path / "input").write_bytes(b"\x0a" + varint(2**31 - 10) + b"abc")
    status, error = capped("cat", "--type", "GraphDef", "--from", "binary", tmp_path / "input", seconds=10)
    assert status == 2, error
    assert "claims 2147483638 bytes" in error


def one_huge_map():
    return b"".join(field(5, field(1, b"a long shared prefix %d" % -n) + field(2, b"\x18\x01")) for n in range(500_000))


def deep_and_wide():
    payload = field(2, bytes(20 * MIB))
    for _ in range(33):
        payload = field(10, field(2, field(2, payload)))
    return payload


AWKWARD = {
    "one huge map": ("NodeDef", one_huge_map),
    "one key again and again": ("NodeDef", lambda: field(5, field(1, b"a") + field(2, b"\x18\x01")) * 500_000),
    "fragments of one submessage": ("GraphDef", lambda: field(2, field(2, field(1, b"f"))) * 500_000),
    "fragments inside fragments": ("MetaGraphDef", lambda: field(2, field(4, b"\x18\x01")) * 500_000),
    "a oneof that keeps changing": ("AttrValue", lambda: (b"\x18\x01" + field(1, b"\x18\x02")) * 500_000),
    "descending fields": (
        "NodeDef",
        lambda: (field(4, b"d") + field(3, b"i") + field(2, b"o") + field(1, b"n")) * 500_000,
    ),
    "descending unknown fields": ("NodeDef", lambda: b"".join(varint(n << 3) + b"\0" for n in range(500_000, 9, -1))),
    "a million empty nodes": ("GraphDef", lambda: b"\x0a\x00" * 1_000_000),
    "a million short packed runs": ("Int64List", lambda: field(1, b"\x01") * 1_000_000),
    "a large value at the depth limit": ("AttrValue", deep_and_wide),
    "ten saved models": ("SavedModel", lambda: (WORKLOADS / "saved_model.pb").read_bytes() * 10),
    "ten frozen graphs": ("GraphDef", lambda: (WORKLOADS / "frozen_graph.pb").read_bytes() * 10),
}


@pytest.mark.parametrize("form", ["binary", "text", "json"])
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.needs_data] if name.startswith("ten ") else []) for name in AWKWARD]
)
def test_awkward_shapes_convert_in_linear_time_and_memory(name, form, tmp_path):
    message_type, make = AWKWARD[name]
    given, converted, back = tmp_path / "given", tmp_path / "converted", tmp_path / "back"
    given.write_bytes(make())

    def convert(source, source_form, target, target_form):
        forms = ["--from", source_form, "--to", target_form]
        status, error = capped("cat", "--type", message_type, "--lenient", *forms, source, "-o", target, seconds=30)
        assert status == 0, error

    convert(given, "binary", converted, form)
    convert(converted, form, back, "binary")
    if "unknown" not in name:
        convert(given, "binary", converted, "binary")
        is_same = back.read_bytes() == converted.read_bytes()
        assert is_same
    for path in (given, converted, back):
        path.unlink()


@pytest.mark.parametrize("name", ["tabular.tfrecord", "tokens.tfrecord", "events.tfevents"])
@pytest.mark.needs_data
def test_ten_times_the_record_workloads_stream(name, tmp_path):
    (tmp_path / name).write_bytes((WORKLOADS / name).read_bytes() * 10)
    for form in ("text", "json"):
        status, error = capped("cat", "--to", form, tmp_path / name, seconds=60)
        assert status == 0, error
