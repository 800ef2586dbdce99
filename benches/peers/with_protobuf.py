"""Times protobuf for Python on the jobs of benches/codecs/editing.rs: with_protobuf.py SAVED_MODEL_PB

It prints the same lines.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from rewrite_functions import rewrite
from tensorflow.core.example.example_pb2 import Example
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.types_pb2 import DT_FLOAT
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

NAMES = [f"layer_{index}/MatMul" for index in range(100_001)]
INTEGERS, FLOATS, STRINGS = (
    [f"{kind}_{index}" for index in range(count)] for kind, count in (("int", 8), ("float", 8), ("text", 4))
)


def report(job: str, work: Callable[[], int]) -> None:
    """`work` gives the size of its output, by which run.py knows that both sides did the same."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        size = work()
        times.append(time.perf_counter() - start)
    print(f"{job}_ms\tPython\tediting\t{min(times) * 1000:.2f}")
    print(f"{job}_bytes\tPython\tediting\t{size}")


def rewritten(binary: bytes) -> int:
    model = SavedModel.FromString(binary)
    for graph in model.meta_graphs:
        for function in graph.graph_def.library.function:
            rewrite(function)
    return len(model.SerializeToString(deterministic=True))


def build() -> int:
    graph = GraphDef()
    for previous, name in zip(NAMES, NAMES[1:], strict=False):
        node = graph.node.add()
        node.name = name
        node.op = "MatMul"
        node.input.append(previous)
        attr = node.attr
        attr["T"].type = DT_FLOAT
        attr["transpose_a"].b = False
        attr["transpose_b"].b = True
    return len(graph.SerializeToString())


def examples() -> int:
    size = 0
    for row in range(100_000):
        example = Example()
        feature = example.features.feature
        for name in INTEGERS:
            feature[name].int64_list.value.append(row)
        for name in FLOATS:
            feature[name].float_list.value.append(row * 0.5)
        for name in STRINGS:
            feature[name].bytes_list.value.append(b"category")
        size += len(example.SerializeToString())
    return size


def merged(parts: list[GraphDef]) -> int:
    graph = GraphDef()
    for part in parts:
        graph.MergeFrom(part)
    return len(graph.SerializeToString())


def main() -> None:
    binary = Path(sys.argv[1]).read_bytes()
    parts = [GraphDef(node=[{"name": name, "op": "NoOp"}]) for name in NAMES[1:]]
    report("rewrite", lambda: rewritten(binary))
    report("build", build)
    report("examples", examples)
    report("merge", lambda: merged(parts[:10_000]))
    report("merge_tenfold", lambda: merged(parts))


if __name__ == "__main__":
    main()
