"""Seeded random messages of TensorFlow's types, made by protobuf for Python, and damaged copies of them."""

import functools
import math
import random
import re
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from support import REFERENCE_SCHEMA

# Their attributes exist only at run time.
Message: TypeAlias = Any
FieldDescriptor: TypeAlias = Any


class Pool:
    """The reference schema. `types` names all its messages, and `large_types` those with many fields."""

    def __init__(self) -> None:
        self.pool = descriptor_pool.DescriptorPool()
        pending: list[Any] = []
        for file in descriptor_pb2.FileDescriptorSet.FromString(REFERENCE_SCHEMA.read_bytes()).file:
            added = self.pool.AddSerializedFile(file.SerializeToString())
            if not file.name.startswith("google/protobuf/"):
                pending.extend(added.message_types_by_name.values())
        for descriptor in pending:
            pending.extend(nested for nested in descriptor.nested_types if not nested.GetOptions().map_entry)
        self.types = sorted(descriptor.full_name for descriptor in pending)
        self.large_types = sorted(descriptor.full_name for descriptor in pending if len(descriptor.fields) >= 15)

    def new(self, name: str) -> Message:
        return message_factory.GetMessageClass(self.pool.FindMessageTypeByName(name))()


@functools.cache
def tensorflow_pool() -> Pool:
    return Pool()


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.budget = 0

    def message(self, name: str, budget: int = 30) -> Message:
        """A message with at most about `budget` values, which all three formats can carry."""
        message, self.budget = tensorflow_pool().new(name), budget
        self.fill(message, 0)
        return message

    def fill(self, message: Message, depth: int) -> None:
        message.SetInParent()
        name = message.DESCRIPTOR.full_name
        if name == "google.protobuf.Any":
            contents = tensorflow_pool().new("tensorflow.TensorShapeProto")
            self.fill(contents, depth + 1)
            message.Pack(contents, deterministic=True)
        elif name in ("google.protobuf.Duration", "google.protobuf.Timestamp"):
            message.seconds, message.nanos = self.random.randrange(2**33), self.random.choice([0, 5000, 123456789])
        elif name == "google.protobuf.Value":
            message.number_value = self.random.random()
        elif depth < 6:
            fields = list(message.DESCRIPTOR.fields)
            for field in self.random.sample(fields, len(fields)):
                if field.is_required or (self.budget > 0 and self.random.random() < 0.7):
                    self.set(message, field, depth)

    def set(self, message: Message, field: FieldDescriptor, depth: int) -> None:
        held = getattr(message, field.name)
        for _ in range(self.random.randint(1, 3) if field.is_repeated else 1):
            self.budget -= 1
            if field.message_type and field.message_type.GetOptions().map_entry:
                key, value = field.message_type.fields
                if value.message_type:
                    self.fill(held[self.scalar(key)], depth + 1)
                else:
                    held[self.scalar(key)] = self.scalar(value)
            elif field.message_type:
                self.fill(held.add() if field.is_repeated else held, depth + 1)
            elif field.is_repeated:
                held.append(self.scalar(field))
            else:
                setattr(message, field.name, self.scalar(field))

    def scalar(self, field: FieldDescriptor) -> object:
        rng = self.random
        if field.enum_type:
            undeclared = [] if field.enum_type.is_closed else [-7, 12345]
            return rng.choice([*field.enum_type.values_by_number, *undeclared])
        if field.type == field.TYPE_BYTES:
            return rng.randbytes(rng.choice([0, 1, 5, 200]))
        if field.type == field.TYPE_STRING:
            return "".join(rng.choices("ab/_0 \"'\\\n\0\x7fé\u2028😀", k=rng.choice([0, 1, 4, 12])))
        if field.type == field.TYPE_BOOL:
            return rng.random() < 0.5
        if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
            edges = [0.0, -0.0, 1.0, 0.1, math.inf, -math.inf, math.nan, 1e-40]
            return rng.choice([rng.choice(edges), rng.uniform(-1, 1) * 10.0 ** rng.randint(-30, 30)])
        width = 32 if field.cpp_type in (field.CPPTYPE_INT32, field.CPPTYPE_UINT32) else 64
        least = -(2 ** (width - 1)) if field.cpp_type in (field.CPPTYPE_INT32, field.CPPTYPE_INT64) else 0
        return rng.choice([0, 1, 300, least, least + 2**width - 1, least + rng.getrandbits(width)])


def mutate_binary(binary: bytes, rng: random.Random) -> bytes:
    damaged = bytearray(binary)
    for _ in range(rng.randint(1, 2)):
        at, other = rng.randint(0, len(damaged)), rng.randint(0, len(damaged))
        match rng.randrange(5):
            case 0:
                damaged[at : at + 1] = rng.randbytes(1)
            case 1 if at < len(damaged):
                damaged[at] ^= 1 << rng.randrange(8)
            case 2:
                del damaged[at : at + rng.choice([1, 2, len(damaged)])]
            case 3:
                damaged[at:at] = damaged[other : other + rng.randint(1, 12)]
            case _:
                damaged += binary
    return bytes(damaged)


def mutate_tokens(text: str, rng: random.Random) -> str:
    """Drops, repeats, swaps or replaces a token of text format or JSON."""
    tokens = re.findall(r'"(?:\\.|[^"\\])*"|[\w.+-]+|\S', text) or [""]
    at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
    match rng.randrange(4):
        case 0:
            del tokens[at]
        case 1:
            tokens.insert(at, tokens[other])
        case 2:
            tokens[at], tokens[other] = tokens[other], tokens[at]
        case _:
            tokens[at] = rng.choice([*"{}[]<>:,;", "0", "-1", "1.5", "1e2", "4294967296", '""', '"7"', "true", "null"])
    return " ".join(tokens)
