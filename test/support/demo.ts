/** `npm run demo`: the built server on a throwaway data folder, with the tests' scripted model. */
import { mkdtempSync, readdirSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listProcesses } from "../../cli/serve/leftovers.ts";
import { holdPort } from "../../cli/serve/ports.ts";
import { endLeftoverPostgres, endLeftoverTemporal } from "../../cli/serve/services.ts";
import {
  command,
  type ModelRequest,
  type ScriptedReply,
  startModelServer,
} from "./model-server.ts";
import { removeFolder } from "./remove-folder.ts";

const MODEL = "scripted-demo";
const NOT_FOR_THE_DEMO = /^(DATABASE_URL|ROVE_URL|ROVE_HOST|TEMPORAL_.*|OPENAI_.*)$/;

const QUESTIONS = [
  { about: /disk|space|storage/i, example: "How much disk space is free?", line: "df -h" },
  { about: /memory|\bram\b/i, example: "How much memory is free?", line: "head -3 /proc/meminfo" },
  { about: /\b(system|kernel|os)\b/i, example: "What system is this?", line: "uname -srm" },
  {
    about: /\bcount\b/i,
    example: "Count to ten, slowly.",
    line: "for n in {1..10}; do echo $n; sleep 1; done",
  },
];

function reply({ messages }: ModelRequest): ScriptedReply {
  const last = messages.at(-1);
  const said = last?.content?.trim() ?? "";
  if (last?.role === "tool") return say(report(said));

  const line =
    /^run\s+`?(.+?)`?$/is.exec(said)?.[1] ?? QUESTIONS.find(({ about }) => about.test(said))?.line;
  if (line)
    return { ...say("That takes a command, which needs approval."), calls: [command(line)] };

  const examples = [...QUESTIONS.map(({ example }) => example), "`run` followed by any command"];
  return say(
    `I am a script, not a model, so I understand only these:\n\n- ${examples.join("\n- ")}\n\nThe approvals, the sandbox and the results are real.`,
  );
}

function say(text: string): ScriptedReply {
  return { text: `*Scripted reply.* ${text}`, delayMs: 15 };
}

function report(result: string): string {
  const [, status, output = result] =
    /^\[(denied|expired|stale|cancelled|unknown|failed)\] (.*)/s.exec(result) ?? [];
  const shown = output.length > 2000 ? `${output.slice(0, 2000).toWellFormed()}\n[cut]` : output;
  // An indented block has no fence for the output to close.
  const block = shown.replace(/^/gm, "    ");
  return `${status ? `The call ended as **${status}**:` : "The command gave:"}\n\n${block}`;
}

/** No later start uses the folder of a demo that was killed, so the next demo clears it away. */
async function sweep(parent: string) {
  const running = new Set(
    (await listProcesses()).filter((each) => each.commandLine).map(({ pid }) => pid),
  );
  for (const name of readdirSync(parent)) {
    const pid = /^rove-demo-(\d+)-/.exec(name)?.[1];
    const folder = join(parent, name);
    if (!pid || running.has(Number(pid)) || statSync(folder).uid !== process.getuid?.()) continue;
    await endLeftoverPostgres(folder);
    await endLeftoverTemporal(folder);
    removeFolder(folder);
  }
}

const parent = realpathSync(tmpdir());
await sweep(parent);
const model = await startModelServer({ model: MODEL, fallback: reply });
const { port, release } = await holdPort(Number(process.env.PORT || 3000)).catch(() => holdPort(0));
await release();
const dataDir = mkdtempSync(join(parent, `rove-demo-${process.pid}-`));
process.on("exit", () => removeFolder(dataDir));

for (const name of Object.keys(process.env)) {
  if (NOT_FOR_THE_DEMO.test(name)) delete process.env[name];
}
Object.assign(process.env, {
  PORT: port,
  ROVE_DATA_DIR: dataDir,
  OPENAI_BASE_URL: model.baseUrl,
  OPENAI_MODEL: MODEL,
});

console.log(`Demo: the model is scripted, and all data is deleted when you stop it.
Open the link below, create an admin and ask "${QUESTIONS[0]?.example}"
`);
// The built command reads its arguments as it loads, and the import ends when the server has stopped.
process.argv.splice(2, Number.POSITIVE_INFINITY, "serve");
await import(new URL("../../dist/cli/main.js", import.meta.url).href);
await model.close();
