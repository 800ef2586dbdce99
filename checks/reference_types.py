"""The reference schema's messages as classes of protobuf for Python."""

from functools import cache

from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory
from support import REFERENCE_SCHEMA


@cache
def pool() -> descriptor_pool.DescriptorPool:
    types = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(REFERENCE_SCHEMA.read_bytes()).file:
        types.Add(file)
    return types


def message_class(name: str) -> type[message.Message]:
    found: type[message.Message] = message_factory.GetMessageClass(pool().FindMessageTypeByName(name))
    return found
