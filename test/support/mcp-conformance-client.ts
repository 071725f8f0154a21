// The conformance suite runs this with its server's address. It passes that on to the test, and waits.
const [test = "", server] = process.argv.slice(2);
const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context } = process.env;
await fetch(test, { method: "POST", body: JSON.stringify([scenario, server, context]) });
