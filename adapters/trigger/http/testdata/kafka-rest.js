// Produces with Confluent's own client: node kafka-rest.js MODULE URL TOKEN
const { promisify } = require("util");
const [module_, url, token] = process.argv.slice(2);
const KafkaRest = require(module_);

const client = new KafkaRest({ url, headers: { Authorization: `Bearer ${token}` } });
const call = (target, method, ...args) => promisify(target[method]).call(target, ...args);

async function main() {
  const text = client.topic("text");
  console.log((await call(client.topics, "list")).map((topic) => topic.name).join());
  console.log(JSON.stringify((await call(text, "produce", "one", { key: "k", value: "two" })).offsets.map((o) => o.offset)));
  console.log((await call(text.partition(0), "produce", "three")).offsets[0].offset);
  console.log((await call(text.partitions, "list")).length);

  // The second request names the schema by the id that the first was given.
  const schema = new KafkaRest.AvroSchema({ type: "record", name: "User", fields: [{ name: "id", type: "int" }] });
  for (const id of [1, 2]) {
    console.log((await call(client.topic("users"), "produce", schema, { id })).value_schema_id);
  }
  await call(client.topic("private"), "produce", "x").catch((error) => console.log(error.status, error.data.error_code));
}

main();
