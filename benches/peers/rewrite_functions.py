"""Renames every node in a SavedModel's functions, drops the Identity nodes, and sorts the rest by name.

It is the twin of examples/rewrite_functions.rs.
"""

import sys
from pathlib import Path

from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    model = SavedModel.FromString(source.read_bytes())
    functions = [function for graph in model.meta_graphs for function in graph.graph_def.library.function]
    for function in functions:
        rewrite(function)
    target.write_bytes(model.SerializeToString(deterministic=True))
    print(f"{len(functions)} functions rewritten")


def rewrite(function: FunctionDef) -> None:
    # Each node, and what it forwards if it is to go. An Identity with control inputs orders effects, so it stays.
    nodes = function.node_def
    sources = {node.name: node.input[0] if node.op == "Identity" and len(node.input) == 1 else None for node in nodes}
    for index in reversed(range(len(nodes))):
        node = nodes[index]
        if sources[node.name] is not None:
            del nodes[index]
            continue
        node.name = f"new/{node.name}"
        node.input[:] = [fixed(reference, sources) for reference in node.input]
    nodes.sort(key=lambda node: node.name)
    for key, output in function.ret.items():
        function.ret[key] = fixed(output, sources)
    for key, name in function.control_ret.items():
        function.control_ret[key] = node_of(fixed(name, sources))


def fixed(reference: str, sources: dict[str, str | None]) -> str:
    """What an argument, `node:output:index` or `^node` has become."""
    if reference.startswith("^"):
        return f"^{node_of(fixed(reference[1:], sources))}"
    name = node_of(reference)
    if name not in sources:
        return reference
    source = sources[name]
    return f"new/{reference}" if source is None else fixed(source, sources)


def node_of(reference: str) -> str:
    return reference.partition(":")[0]


if __name__ == "__main__":
    main()
