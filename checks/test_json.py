"""JSON of real files, against protobuf for Python."""

import json

import pytest
from generate import tensorflow_pool
from google.protobuf import json_format, text_format
from support import CORPUS, manifest, tfreflect

POOL = tensorflow_pool().pool

BINARY_FILES = [
    row for row in manifest() if row["container"] == "binary" and row["type"] and "DAMAGED" not in row["note"]
]


def same(left, right):
    """`==` compares the bytes in an Any, which differ with the order of its maps. Text shows its contents."""
    return left == right or len({text_format.MessageToString(m, descriptor_pool=POOL) for m in (left, right)}) == 1


@pytest.mark.parametrize("row", BINARY_FILES, ids=[row["path"] for row in BINARY_FILES])
@pytest.mark.needs_data
def test_json_reads_back_here_and_in_python_or_says_why_not(row):
    path, ty = CORPUS / row["path"], f"--type={row['type']}"
    printed = tfreflect("cat", ty, path, "--to=json")
    json.loads(printed.stdout)
    original = tensorflow_pool().new(row["type"]).FromString(path.read_bytes())
    size = original.ByteSize()
    original.DiscardUnknownFields()
    assert (b"unknown field" in printed.stderr) == (original.ByteSize() < size)

    ours = tfreflect("cat", ty, "--from=json", "-", "--to=binary", stdin=printed.stdout).stdout
    assert same(type(original).FromString(ours), original)
    if b'"@value"' not in printed.stderr:
        assert same(json_format.Parse(printed.stdout, type(original)(), descriptor_pool=POOL), original)
