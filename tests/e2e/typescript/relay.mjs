// Makes calls with the official TypeScript SDK: one JSON line in, one out. The checks are in Python.
import { createInterface } from "node:readline";

const { major, stdio, url, token } = JSON.parse(process.argv[2]);
const from = (first, second) => import(`@modelcontextprotocol/${major === 1 ? first : second}`);
const { Client } = await from("sdk/client/index.js", "client");
const { StdioClientTransport } = await from("sdk/client/stdio.js", "client/stdio");
const { StreamableHTTPClientTransport } = await from("sdk/client/streamableHttp.js", "client");

const headers = { Authorization: `Bearer ${token}` };
const transport = stdio
  ? new StdioClientTransport(stdio)
  : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
const options = major === 1 ? {} : { versionNegotiation: { mode: "auto" } };
const client = new Client({ name: "relay", version: "1" }, options);
const faults = [];
client.onerror = (error) => faults.push(error.message);
await client.connect(transport);

for await (const line of createInterface({ input: process.stdin })) {
  const { method, params } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: await client[method](params ?? undefined), faults }));
  } catch (error) {
    console.log(JSON.stringify({ faults: [...faults, error.message] }));
  }
}
await client.close();
