"""The schema and its exports, against protoc and protobuf for Python."""

from pathlib import Path

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from support import PROJECT, REFERENCE_SCHEMA, protoc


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


def test_proto_folder_is_the_reference_set(tmp_path):
    ours = compiled(PROJECT / "proto", tmp_path / "set", "--include_imports")
    reference = files_of(REFERENCE_SCHEMA)
    assert sorted(ours) == sorted(reference)
    editions = [name for name, file in reference.items() if file.syntax == "editions"]
    plain = [name for name in reference if name not in editions and not name.startswith("google/")]
    assert (len(plain), len(editions)) == (263, 4)
    assert_same({name: ours[name] for name in plain}, {name: reference[name] for name in plain})
    assert {ours[name].syntax for name in editions} == {"proto3"}
    assert behaviour(tmp_path / "set", editions) == behaviour(REFERENCE_SCHEMA, editions) != {}


def test_protoc_agrees_with_the_build(tmp_path):
    ours = files_of(PROJECT / "descriptors" / REFERENCE_SCHEMA.name)
    theirs = compiled(PROJECT / "proto", tmp_path / "set")
    assert_same({name: file for name, file in ours.items() if not name.startswith("google/")}, theirs)
