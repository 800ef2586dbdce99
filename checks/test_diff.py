"""The options of `diff` against C++'s MessageDifferencer, on seeded pairs of messages that are nearly alike."""

import json
import os
import random
from pathlib import Path

import pytest
from support import protoc, run, tfreflect

SOURCE = """syntax = "proto3";
message Tree {
  int32 id = 1;
  optional string label = 2;
  double weight = 3;
  Tree child = 4;
  repeated Tree children = 5;
  repeated int32 numbers = 6;
  map<int32, Tree> by_number = 7;
  map<int32, int32> counts = 8;
}"""
PAIRS = 1000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("differencer")
    (folder / "tree.proto").write_text(SOURCE)
    protoc(f"-I{folder}", f"-o{folder / 'tree.binpb'}", "tree.proto")
    prefix = Path(os.environ["PROTOC"]).resolve().parent.parent
    libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-Wl,--copy-dt-needed-entries", "-lprotobuf"]
    source = Path(__file__).with_name("differencer.cc")
    run("c++", "-std=c++17", f"-I{prefix}/include", source, *libraries, "-o", folder / "differencer")
    return folder


def tree(rng, depth=0):
    """A list of (name, value), where a value is a literal or another such list."""
    fields = [("id", rng.randrange(3)), ("label", rng.choice(['""', '"a"'])), ("weight", rng.choice([4, 8, 16]))]
    fields += [("numbers", rng.randrange(3)) for _ in range(3)]
    # No zeros: in a subset C++ takes an entry's zero for unset, or not, by how the map happens to be stored.
    fields.append(("counts", f"{{ key: {rng.randint(1, 2)} value: {rng.randint(1, 2)} }}"))
    if depth < 2:
        fields += [(name, tree(rng, depth + 1)) for name in ["child", "children", "children", "children", "by_number"]]
    return [field for field in fields if rng.random() < 0.5]


def altered(rng, fields, flags):
    """Mostly in ways that the flags forgive."""
    fields = [(name, altered(rng, value, flags) if isinstance(value, list) else value) for name, value in fields]
    if rng.random() < (0.3 if "--subset" in flags else 0.02):
        present = {name for name, _ in fields} - {name for name in ["children", "numbers"] if name in flags}
        fields += [field for field in tree(rng, 1) if field[0] not in present]
    if rng.random() < (0.2 if "--as-set" in flags or "--key" in flags else 0.05):
        rng.shuffle(fields)
    if rng.random() < (0.4 if "--rtol" in flags else 0.02):
        fields = [(name, value + rng.choice([0.5, 1, 2]) if name == "weight" else value) for name, value in fields]
    return [field for field in fields if rng.random() > 0.01]


def text(fields):
    def one(name, value):
        if name == "by_number":
            return f"by_number {{ key: 1 value {{ {text(value)} }} }}"
        return f"{name} {{ {text(value)} }}" if isinstance(value, list) else f"{name}: {value}"

    return " ".join(one(name, value) for name, value in fields)


@pytest.mark.parametrize(
    "flags",
    [
        "--as-set ..children --as-set ..numbers",
        "--key ..children=id",
        "--key ..children=id --key ..children=label",
        "--rtol 0.125 --atol 0.5",
        "--subset",
        "--subset --as-set ..children --as-set ..numbers",
        "--subset --as-set ..children --rtol 0.125",
        "--subset --key ..children=id --as-set ..numbers",
    ],
)
def test_the_same_pairs_match(folder, flags):
    rng = random.Random(flags)
    old = [tree(rng) for _ in range(PAIRS)]
    pairs = [(text(fields), text(altered(rng, fields, flags))) for fields in old]
    lines = "".join(f"{first}\n{second}\n" for first, second in pairs).encode()
    verdicts = run(folder / "differencer", folder / "tree.binpb", "Tree", *flags.split(), stdin=lines).stdout.split()
    theirs = {number for number, verdict in enumerate(verdicts) if verdict == b"0"}
    assert len(verdicts) == PAIRS
    assert 0.1 < len(theirs) / PAIRS < 0.9

    files = [folder / "old.pbtxt", folder / "new.pbtxt"]
    for side, file in enumerate(files):
        file.write_text("".join(f"# record {number}\n{pair[side]}\n" for number, pair in enumerate(pairs)))
    found = tfreflect(
        "diff", *files, "--schema", folder / "tree.binpb", "--type", "Tree", "--json", *flags.split(), status=1
    )
    ours = {json.loads(line)["record"] for line in found.stdout.splitlines()}
    assert [(number in ours, pairs[number]) for number in sorted(ours ^ theirs)[:3]] == []
