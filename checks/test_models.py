"""`model` and `info` against TensorFlow: its counts for the corpus, `saved_model_cli` and its protobuf classes."""

import contextlib
import io
import json
import re
import shutil
from collections import Counter

import pytest
from support import CORPUS, PROJECT, WORKLOADS, expected, manifest, run, tfreflect
from tensorflow.core.framework import graph_pb2, types_pb2
from tensorflow.python.framework import dtypes
from tensorflow.python.tools import saved_model_cli, saved_model_utils

EXPECTED = expected()
MODELS = [path for path, row in EXPECTED.items() if "nodes" in row or "meta_graphs" in row]
SAVED = [(CORPUS / path).parent for path in MODELS if "meta_graphs" in EXPECTED[path]]
SAVED += [WORKLOADS, PROJECT / "tests/fixtures/models/tiny", PROJECT / "tests/fixtures/models/two_tags"]
SAVED_IDS = ["/".join(folder.parts[-2:]) for folder in SAVED]


def objects(*args):
    return [json.loads(line) for line in tfreflect(*args, "--json").stdout.splitlines()]


@pytest.mark.needs_data
def test_the_corpus_has_models():
    assert len(MODELS) > 20
    assert len(SAVED) > 8


@pytest.mark.parametrize("path", MODELS)
@pytest.mark.needs_data
def test_counts_and_signatures_are_tensorflows(path):
    graphs = EXPECTED[path].get("meta_graphs", [EXPECTED[path]])
    ops = sum((Counter(graph["ops"]) for graph in graphs), Counter())
    assert objects("model", "ops", CORPUS / path) == [ops]
    found = [(sorted(each["tags"]), list(each["signatures"])) for each in objects("model", "signatures", CORPUS / path)]
    assert found == [(sorted(graph.get("tags", [])), graph.get("signatures", [])) for graph in graphs]
    functions = [each for each in objects("model", "functions", CORPUS / path) if not each["missing"]]
    assert len(functions) == sum(graph["functions"] for graph in graphs)
    assert sum(each["nodes"] for each in functions) == ops.total() - sum(graph["nodes"] for graph in graphs)


def as_saved_model_cli(graph):
    """What it prints for one meta graph, from our JSON."""
    yield f"MetaGraphDef with tag-set: '{', '.join(graph['tags'])}' contains the following SignatureDefs:"
    for key, signature in graph["signatures"].items():
        yield f"signature_def['{key}']:"
        for side in ("input", "output"):
            yield f"The given SavedModel SignatureDef contains the following {side}(s):"
            for name, port in signature[side + "s"].items():
                number = dtypes.as_dtype(port["dtype"]).as_datatype_enum if port["dtype"] else 0
                shape = "unknown_rank" if port["shape"] is None else f"({', '.join(map(str, port['shape']))})"
                yield f"{side}s['{name}'] tensor_info:"
                yield f"dtype: {types_pb2.DataType.Name(number)}"
                yield f"shape: {shape}"
                yield f"name: {port['tensors'][0]}" if port["encoding"] == "dense" else "name:"
        yield f"Method name is: {signature['method']}".strip()


@pytest.mark.parametrize("folder", SAVED, ids=SAVED_IDS)
def test_signatures_are_those_of_saved_model_cli(folder, monkeypatch):
    # `show --all` without its last part, which loads the model, and so needs its variables and custom ops.
    monkeypatch.setattr(saved_model_cli, "_show_defined_functions", lambda *_: None)
    with contextlib.redirect_stdout(io.StringIO()) as shown:
        saved_model_cli._show_all(str(folder))
    theirs = [line.strip() for line in shown.getvalue().splitlines() if line and "following ops" not in line]
    graphs = sorted(objects("model", "signatures", folder), key=lambda graph: graph["tags"])
    assert [line for graph in graphs for line in as_saved_model_cli(graph)] == theirs


@pytest.mark.parametrize("folder", SAVED, ids=SAVED_IDS)
def test_every_variable_is_a_resource_and_no_function_is_missing(folder):
    graphs = saved_model_utils.read_saved_model(str(folder)).meta_graphs
    declared = set()
    for at, graph in enumerate(graphs):
        for index, node in enumerate(graph.graph_def.node):
            if node.op in ("VarHandleOp", "Variable", "VariableV2"):
                declared.add(f"meta_graphs[{at}].graph_def.node[{index}]")
        for index, saved in enumerate(graph.object_graph_def.nodes):
            if saved.HasField("variable"):
                declared.add(f"meta_graphs[{at}].object_graph_def.nodes[{index}]")
    variables = [each for each in objects("model", "resources", folder) if each["kind"] == "variable"]
    assert {place for each in variables for place in each["paths"] if ".library." not in place} == declared
    assert not any(each["missing"] for each in objects("model", "functions", folder))


@pytest.mark.needs_data
@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize(
    "path", [*(CORPUS / path for path in MODELS), *sorted(WORKLOADS.glob("*.pb"))], ids=lambda p: p.name
)
def test_graphviz_lays_each_model_out_on_a_page(path):
    for flags in ([], ["--calls"]):
        layout = run("dot", "-Tplain", stdin=tfreflect("model", "dot", path, *flags).stdout)
        assert not layout.stderr
        assert len(re.findall(rb"^node ", layout.stdout, re.MULTILINE)) <= 100


@pytest.mark.needs_data
def test_the_largest_path_has_protobufs_size():
    graph = graph_pb2.GraphDef.FromString((WORKLOADS / "frozen_graph.pb").read_bytes())
    before = graph.ByteSize()
    tensors = [node.attr["value"].tensor for node in graph.node if "value" in node.attr]
    size = sum(type(tensor)(tensor_content=tensor.tensor_content).ByteSize() for tensor in tensors)
    [info] = objects("info", WORKLOADS / "frozen_graph.pb")
    assert info["measured_bytes"] == before
    assert info["largest"][0] == {"name": 'node[*].attr["value"].tensor.tensor_content', "bytes": size}


@pytest.mark.parametrize("row", manifest(), ids=lambda row: row["path"])
@pytest.mark.needs_data
def test_info_fits_a_screen(row):
    done = tfreflect("info", CORPUS / row["path"], status=None)
    if done.returncode != 0:
        # Only what cannot be read at all, or has no sure type, may be refused.
        assert tfreflect("verify", CORPUS / row["path"], status=None).returncode != 0, done.stderr
        return
    assert 2 <= len(done.stdout.splitlines()) <= 30
    if row["container"].startswith("tfrecord"):
        assert objects("info", CORPUS / row["path"])[0]["records"] == int(row["records"])
