"""The other end of the wire: Confluent's Python client, with fastavro.

peer.py write BROKER REGISTRY TOPIC SCHEMA_FILE   produces the sample records
peer.py read BROKER REGISTRY TOPIC COUNT          prints records as JSON
peer.py print                                     prints the sample records as JSON
"""
import base64
import json
import sys

from confluent_kafka import Consumer, Producer, TopicPartition, OFFSET_BEGINNING
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext


def samples():
    """Records of Apache Avro's interop.avsc, one for each branch of its union."""
    for i, branch in enumerate([True, 2.5, [b"", b"\x00\xff"]]):
        yield {
            "intField": [0, -2**31, 2**31 - 1][i],
            "longField": [1, -2**63, 2**63 - 1][i],
            "stringField": ["", 'a "b"\n', "Größe 😀"][i],
            "boolField": i == 1,
            "floatField": [0.0, -1234.5, 0.25][i],
            "doubleField": [0.1, -1e300, 5e-324][i],
            "bytesField": bytes(range(i * 128)),
            "nullField": None,
            "arrayField": [5.0, -0.5][:i],
            "mapField": {key: {"label": key.upper()} for key in ["a", "bé"][:i]},
            "unionField": branch,
            "enumField": "ABC"[i],
            "fixedField": bytes([i * 127]) * 16,
            "recordField": {"label": "root", "children": [{"label": "leaf", "children": []}] * i},
        }


def show(records):
    for record in records:
        print(json.dumps(record, default=lambda raw: base64.b64encode(raw).decode()))


def write(broker, registry, topic, schema_file):
    with open(schema_file, encoding="utf-8") as schema:
        serialize = AvroSerializer(SchemaRegistryClient({"url": registry}), schema.read())
    producer = Producer({"bootstrap.servers": broker})
    for record in samples():
        producer.produce(topic, serialize(record, SerializationContext(topic, MessageField.VALUE)))
    sys.exit(producer.flush(30))


def read(broker, registry, topic, count):
    deserialize = AvroDeserializer(SchemaRegistryClient({"url": registry}))
    consumer = Consumer({"bootstrap.servers": broker, "group.id": "peer", "enable.auto.commit": False, "fetch.wait.max.ms": 50})
    consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
    context = SerializationContext(topic, MessageField.VALUE)
    show(deserialize(message.value(), context) for message in consumer.consume(int(count), 30))
    consumer.close()


{"write": write, "read": read, "print": lambda: show(samples())}[sys.argv[1]](*sys.argv[2:])
