"""The schema and its exports, against protoc and protobuf for Python."""

import importlib
import json
from pathlib import Path

import jsonschema
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from support import CORPUS, PROJECT, REFERENCE_SCHEMA, WORKLOADS, manifest, protoc, tfreflect

FIXTURES = PROJECT / "tests" / "fixtures" / "schema"
KITCHEN = FIXTURES / "kitchen"
SECONDARY = (PROJECT / "proto" / "SECONDARY").read_text().split()


def files_of(path):
    return {file.name: file for file in FileDescriptorSet.FromString(Path(path).read_bytes()).file}


def compiled(folder, out, *flags):
    """What protoc makes of every source in the folder."""
    names = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.proto"))
    protoc(f"-I{folder}", f"--descriptor_set_out={out}", *flags, *names)
    return files_of(out)


def messages_in(parent):
    for message in parent.message_type if hasattr(parent, "message_type") else parent.nested_type:
        yield message
        yield from messages_in(message)


def normal(file):
    """Without what says nothing: a JSON name that is the default one, the default syntax, an empty block of options."""
    for scope in [file, *messages_in(file)]:
        for field in [*scope.extension, *getattr(scope, "field", [])]:
            first, *rest = field.name.split("_")
            if field.json_name == first + "".join(word[:1].upper() + word[1:] for word in rest):
                field.ClearField("json_name")
    for method in (method for service in file.service for method in service.method):
        if not method.options.ByteSize():
            method.ClearField("options")
    if file.syntax == "proto2":
        file.ClearField("syntax")
    file.ClearField("source_code_info")
    return file


def assert_same(ours, theirs):
    assert sorted(ours) == sorted(theirs)
    for name in theirs:
        assert normal(ours[name]) == normal(theirs[name]), name


def behaviour(path, names):
    """How protobuf for Python treats each field of these files, whatever their syntax."""
    pool, files = descriptor_pool.DescriptorPool(), files_of(path)
    for file in files.values():
        pool.Add(file)
    pending = [message for name in names for message in pool.FindFileByName(name).message_types_by_name.values()]
    fields = {}
    while pending:
        message = pending.pop()
        pending += message.nested_types
        for f in message.fields:
            enum = f.enum_type and (f.enum_type.is_closed, [(v.name, v.number) for v in f.enum_type.values])
            has_presence = f.has_presence and not message.GetOptions().map_entry
            shape = (f.is_repeated, f.is_required, f.is_packed, has_presence)
            fields[f.full_name] = (f.number, f.type, f.json_name, f.default_value, shape, enum)
    return fields


@pytest.mark.needs_data
def test_proto_folder_is_the_reference_set(tmp_path):
    ours = compiled(PROJECT / "proto", tmp_path / "set", "--include_imports")
    reference = files_of(REFERENCE_SCHEMA)
    assert sorted(ours) == sorted([*reference, *SECONDARY])
    editions = [name for name, file in reference.items() if file.syntax == "editions"]
    plain = [name for name in reference if name not in editions and not name.startswith("google/")]
    assert (len(plain), len(editions)) == (263, 4)
    assert_same({name: ours[name] for name in plain}, {name: reference[name] for name in plain})
    assert {ours[name].syntax for name in editions} == {"proto3"}
    assert behaviour(tmp_path / "set", editions) == behaviour(REFERENCE_SCHEMA, editions) != {}


def test_protoc_agrees_with_the_build(tmp_path):
    ours = files_of(PROJECT / "descriptors" / REFERENCE_SCHEMA.name)
    theirs = compiled(PROJECT / "proto", tmp_path / "set")
    assert_same(
        {name: file for name, file in ours.items() if name in SECONDARY or not name.startswith("google/")}, theirs
    )


def assert_export_compiles_back(tmp_path, *args):
    """Gives the exported set."""
    tfreflect("schema", "export", *args, "--to", "proto", "-o", tmp_path / "sources")
    tfreflect("schema", "export", *args, "--to", "binpb", "-o", tmp_path / "ours")
    assert_same(files_of(tmp_path / "ours"), compiled(tmp_path / "sources", tmp_path / "theirs", "--include_imports"))
    return files_of(tmp_path / "ours")


@pytest.mark.parametrize("release", ["2.3", "2.12", "2.22"])
def test_protoc_compiles_the_export_to_the_same_descriptors(tmp_path, release):
    exported = assert_export_compiles_back(tmp_path, "--schema", release)
    if release != "2.22":
        assert_same(exported, files_of(REFERENCE_SCHEMA.with_name(f"tensorflow-{release}.binpb")))


def test_export_of_some_types_is_what_protoc_says_they_need(tmp_path):
    exported = assert_export_compiles_back(tmp_path, "SavedModel", "Example")
    roots = ["tensorflow/core/protobuf/saved_model.proto", "tensorflow/core/example/example.proto"]
    protoc(f"-I{PROJECT / 'proto'}", "--include_imports", f"--descriptor_set_out={tmp_path / 'needed'}", *roots)
    assert sorted(exported) == sorted(files_of(tmp_path / "needed"))


@pytest.mark.parametrize("given", ["sources", "set"])
def test_custom_options_groups_and_comments_survive_export(tmp_path, given):
    original = compiled(KITCHEN, tmp_path / "set", "--include_imports", "--include_source_info")
    own = [name for name in original if name.startswith("kitchen/")]
    schema = KITCHEN if given == "sources" else tmp_path / "set"
    tfreflect("schema", "export", "--schema", schema, *own, "--to", "proto", "-o", tmp_path / "out")
    again = compiled(tmp_path / "out", tmp_path / "again", "--include_source_info")

    def comments(file):
        found = file.source_code_info.location
        return {tuple(at.path): text for at in found if (text := at.leading_comments + at.trailing_comments)}

    assert comments(again["kitchen/sink.proto"]) == comments(original["kitchen/sink.proto"]) != {}

    # As text, since the order of custom options on the wire is free.
    def as_text(files):
        plain = FileDescriptorSet(file=[normal(files[name]) for name in own]).SerializeToString()
        flags = [f"--descriptor_set_in={tmp_path / 'set'}", "--decode=google.protobuf.FileDescriptorSet"]
        return protoc(*flags, "kitchen/sink.proto", stdin=plain).stdout.decode()

    assert as_text(again) == as_text(original)
    assert "[kitchen.options.ratio]: 0.1" in as_text(again)


def test_protoc_compiles_an_exported_edition_to_the_same_descriptors(tmp_path):
    given = FIXTURES / "editions-mixed.binpb"
    tfreflect("schema", "export", "--schema", given, "mixed.proto", "--to", "proto", "-o", tmp_path / "sources")
    tfreflect("schema", "export", "--schema", given, "mixed.proto", "--to", "binpb", "-o", tmp_path / "ours")
    original = normal(files_of(given)["mixed.proto"])
    assert normal(compiled(tmp_path / "sources", tmp_path / "theirs")["mixed.proto"]) == original
    assert normal(files_of(tmp_path / "ours")["mixed.proto"]) == original


def test_an_installed_package_gives_what_python_imports(tmp_path):
    modules = [importlib.import_module(f"tensorboard.compat.proto.{name}_pb2") for name in ("event", "meta_graph")]
    folder = Path(modules[0].__file__).parent
    done = tfreflect("schema", "export", "--schema", folder, "--to", "binpb", "-o", tmp_path / "ours")
    assert b"left out" not in done.stderr
    ours = files_of(tmp_path / "ours")
    for module in modules:
        assert normal(ours[module.DESCRIPTOR.name]) == normal(
            FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        )


def test_the_built_in_descriptor_proto_is_protobufs():
    ours = files_of(PROJECT / "descriptors" / REFERENCE_SCHEMA.name)[descriptor_pb2.DESCRIPTOR.name]
    assert normal(ours) == normal(FileDescriptorProto.FromString(descriptor_pb2.DESCRIPTOR.serialized_pb))


def test_lowered_editions_behave_as_the_originals(tmp_path):
    names = ["open.proto", "closed.proto"]
    protoc(f"-I{FIXTURES / 'editions'}", f"--descriptor_set_out={tmp_path / 'set'}", *names)
    exported = assert_export_compiles_back(tmp_path, "--schema", tmp_path / "set", *names)
    assert [exported[name].syntax for name in names] == ["proto3", ""]
    assert behaviour(tmp_path / "ours", names) == behaviour(tmp_path / "set", names) != {}


@pytest.mark.needs_data
def test_the_reference_set_loads_as_it_is():
    changes = tfreflect("schema", "diff", REFERENCE_SCHEMA, "2.22", status=1).stdout.decode().splitlines()
    assert {line.split()[0] for line in changes} == {"added"}
    assert not [line for line in changes if line.split()[1] not in ("message", "enum")]
    joined = tfreflect("schema", "list", "--schema", REFERENCE_SCHEMA)
    assert (joined.stdout, joined.stderr) == (tfreflect("schema", "list").stdout, b"")


def validator(*args):
    schema = json.loads(tfreflect("schema", "export", "--to", "json-schema", *args).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def printed(*args, stdin=b""):
    """The JSON values that `cat` prints."""
    text, decoder, values = tfreflect("cat", "--to", "json", *args, stdin=stdin).stdout.decode(), json.JSONDecoder(), []
    while text := text.lstrip():
        value, end = decoder.raw_decode(text)
        values.append(value)
        text = text[end:]
    return values


@pytest.mark.needs_data
def test_json_schema_accepts_the_corpus():
    known = set(tfreflect("schema", "list").stdout.decode().split())
    by_type = {}
    for row in manifest():
        path = CORPUS / row["path"]
        if row["type"] not in known or "bundle" in row["container"] or path.stat().st_size > 100_000:
            continue
        if tfreflect("verify", "--type", row["type"], path, status=None).returncode == 0:
            by_type.setdefault(row["type"], []).append(path)
    by_type["tensorflow.Example"] += [WORKLOADS / "tabular.tfrecord"]
    assert len(by_type) >= 8
    for name, paths in by_type.items():
        check = validator(name)
        for path in paths:
            for value in printed("--type", name, "--limit", "20", path):
                check.validate(value)


SINK = rb"""id: 1 by_flag { key: true value { id: 2 far: -inf } } Drop { raw: "\377" }
Pick { odd: nan } packed: 4294967295
valves { key: -1 value: OPEN } [kitchen.Sink.extra] { tap: HOT } [kitchen.betweens] {}"""
KNOWN = b"""any { [type.googleapis.com/kitchen.Known] { ratio: 1 } } duration { seconds: -1 nanos: -5 } empty {}
mask { paths: "a_b" } struct { fields { key: "k" value { list_value { values { null_value: NULL_VALUE } } } } }
time { seconds: 1 } count { value: -3 } nulls: NULL_VALUE"""


@pytest.mark.parametrize("flags", [[], ["--proto-names", "--enum-numbers", "--defaults"]])
@pytest.mark.parametrize(("name", "text"), [("kitchen.Sink", SINK), ("kitchen.Known", KNOWN)])
def test_json_schema_accepts_every_form_of_field(name, text, flags):
    [value] = printed("--schema", KITCHEN, "--type", name, "--from", "text", *flags, "-", stdin=text)
    validator("--schema", KITCHEN, name).validate(value)


def test_json_schema_refuses_what_cat_never_prints():
    check = validator("AttrValue")
    assert check.is_valid({"i": "1"})
    for wrong in [{"j": "1"}, {"i": "x"}, {"i": "1", "b": True}, {"type": "DT_NONE"}, {"list": {"f": 1}}]:
        assert not check.is_valid(wrong), wrong
