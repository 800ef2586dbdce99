"""JSON of real files, against protobuf for Python."""

import json

import pytest
from google.protobuf import json_format
from support import CORPUS, manifest, message_class, tfreflect

BINARY_FILES = [row for row in manifest() if row["container"] == "binary" and row["type"]]


@pytest.mark.parametrize("row", BINARY_FILES, ids=[row["path"] for row in BINARY_FILES])
def test_json_reads_back_here_and_in_python_or_says_why_not(row):
    path, ty = CORPUS / row["path"], f"--type={row['type']}"
    printed = tfreflect("cat", ty, path, "--to=json")
    json.loads(printed.stdout)
    original = message_class(row["type"]).FromString(path.read_bytes())
    size = original.ByteSize()
    original.DiscardUnknownFields()
    assert (b"unknown field" in printed.stderr) == (original.ByteSize() < size)

    ours = tfreflect("cat", ty, "--from=json", "-", "--to=binary", stdin=printed.stdout).stdout
    assert type(original).FromString(ours) == original
    if b'"@value"' not in printed.stderr:
        pool = original.DESCRIPTOR.file.pool
        assert json_format.Parse(printed.stdout, type(original)(), descriptor_pool=pool) == original
