"""A PySpark 4 data source for TFRecord files, which reads them through the `tfreflect` command.

    spark.dataSource.register(TFRecordSource)
    frame = spark.read.format("tfreflect").option("flatten", True).load("/data/train-*")

The driver settles one Arrow schema, then plans a partition for each byte range of an uncompressed file and for each
compressed file. Every task runs `tfreflect cat --to arrow` on its part, with that schema.

Options:
    type         the message type; told from the first file by default
    columns      the fields or features to keep, between commas
    where        a predicate that records must pass
    flatten      whether features that always have one value become plain columns
    arrowSchema  a file from `tfreflect cat --to arrow --schema-only`, which spares the driver its pass over the data
    rangeBytes   the size of a partition of an uncompressed file; 128 MiB by default
    command      the path of the command, the same on every machine; `tfreflect` by default
"""

import glob
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType


@dataclass
class Part(InputPartition):
    """A whole file, or the records that start in a range of its bytes."""

    path: str
    byte_range: str | None = None


@dataclass
class Plan:
    """What the driver works out once, and every task shares."""

    command: list[str]
    arrow_schema: bytes
    parts: list[Part]


class TFRecordSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return "tfreflect"

    def schema(self) -> StructType:
        return from_arrow_schema(signed_schema(pa.ipc.open_stream(self.plan.arrow_schema).schema))

    def reader(self, schema: StructType) -> DataSourceReader:
        if schema.simpleString() != self.schema().simpleString():
            raise ValueError("the columns come from the data, or from the option arrowSchema")
        return TFRecordReader(self.plan)

    @cached_property
    def plan(self) -> Plan:
        program = self.options.get("command", "tfreflect")
        paths = sorted(os.path.abspath(path) for path in glob.glob(self.options["path"]) if os.path.getsize(path))
        if not paths:
            raise FileNotFoundError(f"no file with records matches {self.options['path']}")
        files = [json.loads(line) for line in output(program, "identify", "--json", *paths).splitlines()]
        message_type = self.options.get("type") or files[0]["type"]
        if not message_type:
            raise ValueError(f"the type of {paths[0]} is unsure: give it in the option `type`")

        command = [program, "cat", "--to=arrow", f"--type={message_type}"]
        command += [f"--{name}={self.options[name]}" for name in ("columns", "where") if name in self.options]
        if "arrowSchema" in self.options:
            source = [f"--arrow-schema={self.options['arrowSchema']}", paths[0]]
        else:
            source = ["--flatten", *paths] if self.options.get("flatten", "").lower() == "true" else paths

        step = int(self.options.get("rangeBytes", 128 << 20))
        parts = [part for path, file in zip(paths, files, strict=True) for part in split(path, file["container"], step)]
        return Plan(command, output(*command, "--schema-only", *source), parts)


class TFRecordReader(DataSourceReader):
    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def partitions(self) -> list[Part]:
        return self.plan.parts

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        assert isinstance(partition, Part)
        schema = signed_schema(pa.ipc.open_stream(self.plan.arrow_schema).schema)
        with tempfile.NamedTemporaryFile() as agreed:
            agreed.write(self.plan.arrow_schema)
            agreed.flush()
            # Spark runs a task for each core, so each takes one thread.
            command = [*self.plan.command, f"--arrow-schema={agreed.name}", "--threads=1", partition.path]
            if partition.byte_range:
                command.append(f"--range={partition.byte_range}")
            for batch in batches(command):
                yield batch.cast(schema)


def split(path: str, container: str, step: int) -> list[Part]:
    if container != "tfrecord":
        return [Part(path)]
    return [Part(path, f"{start}:{start + step}") for start in range(0, os.path.getsize(path), step)]


def output(*command: str) -> bytes:
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    return done.stdout


def batches(command: list[str]) -> Iterator[pa.RecordBatch]:
    """A stream that an error cuts short looks whole, so only the exit status can tell."""
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process:
            try:
                yield from pa.ipc.open_stream(process.stdout)
            except (pa.ArrowInvalid, OSError):
                process.communicate()
                if not process.returncode:
                    raise
        errors.seek(0)
        said = errors.read().decode(errors="replace")
    if process.returncode:
        raise RuntimeError(said or f"{command[0]} ended with status {process.returncode}")
    os.write(2, said.encode())  # Remarks belong in the executor's log.


def signed_schema(schema: pa.Schema) -> pa.Schema:
    return pa.schema([signed(field) for field in schema])


def signed(field: pa.Field) -> pa.Field:
    """Spark has no unsigned integers, so they become the next type that holds them all."""
    kind = field.type
    if pa.types.is_struct(kind):
        kind = pa.struct([signed(child) for child in kind])
    elif pa.types.is_map(kind):
        kind = pa.map_(signed(kind.key_field), signed(kind.item_field))
    elif pa.types.is_list(kind):
        kind = pa.list_(signed(kind.value_field))
    return field.with_type({pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20, 0)}.get(kind, kind))
