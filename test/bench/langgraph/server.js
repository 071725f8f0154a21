/** The peer: the same agent on LangGraph with its Postgres checkpointer, behind the least HTTP that will do. */
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import {
  Command,
  END,
  interrupt,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { ChatOpenAI } from "@langchain/openai";

const { DATABASE_URL, MODEL_URL, PORT } = process.env;
const checkpointer = PostgresSaver.fromConnString(DATABASE_URL);
await checkpointer.setup();

const parameters = { type: "object", properties: { command: { type: "string" } } };
const model = new ChatOpenAI({
  ...{ model: "scripted", apiKey: "none", streaming: true },
  configuration: { baseURL: MODEL_URL },
}).bindTools([{ type: "function", function: { name: "run_command", parameters } }]);

const graph = new StateGraph(MessagesAnnotation)
  .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode("tool", ({ messages }, { writer }) => {
    const [call] = messages.at(-1).tool_calls;
    interrupt(call);
    writer("tool.started");
    return { messages: [{ role: "tool", tool_call_id: call.id, content: "Done" }] };
  })
  .addEdge(START, "model")
  .addConditionalEdges("model", ({ messages }) =>
    messages.at(-1).tool_calls?.length ? "tool" : END,
  )
  .addEdge("tool", "model")
  .compile({ checkpointer });

createServer(async (request, response) => {
  const { thread, text } = await json(request);
  const input = text
    ? { messages: [{ role: "user", content: text }] }
    : new Command({ resume: true });
  const options = { configurable: { thread_id: thread }, streamMode: ["messages", "custom"] };
  for await (const [mode, item] of await graph.stream(input, options)) {
    const piece = mode === "custom" ? item : item[0].content;
    if (piece) response.write(piece);
  }
  response.end();
}).listen(Number(PORT), "127.0.0.1", () => console.log("Listening"));
