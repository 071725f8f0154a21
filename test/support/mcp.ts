import { afterEach } from "vitest";
import { wireName } from "../../activities/tools/wire-name.ts";
import { approve, startChat } from "./chat.ts";
import type { Rove } from "./rove.ts";

/** Ways to use MCP tools through a turn. Every server is removed after each test. */
export function mcpDriver(rove: Rove) {
  const { api, model } = rove;
  const servers = async () => (await api.call("listMcpServers")).items;
  afterEach(async () => {
    for (const params of await servers()) await api.call("removeMcpServer", { params });
  });

  async function begin(tool: string, input: object = {}) {
    const chat = await startChat(rove);
    model.script({ calls: [{ name: wireName(tool), arguments: input }] });
    const turnId = await chat.send("Go");
    const result = async () => {
      await chat.finished(turnId);
      return (await chat.results())[0];
    };
    return { chat, turnId, result };
  }

  async function request(tool: string, input: object = {}) {
    const begun = await begin(tool, input);
    const approval = await begun.chat.nextApproval();
    const approved = async () => {
      await approve(api, approval);
      return begun.result();
    };
    return { ...begun, approval, approved };
  }

  return {
    server: async (name: string) => (await servers()).find((each) => each.name === name),
    /** The model calls a tool. */
    begin,
    /** The same, waiting for its approval to be asked for. */
    request,
    /** The same, approved and finished. */
    call: async (tool: string, input: object = {}) => (await request(tool, input)).approved(),
  };
}
