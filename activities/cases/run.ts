/** One case on one side: a turn that is kept in memory, made of a real turn's parts. */
import { setTimeout as sleep } from "node:timers/promises";
import { bounded, excerptLengthFor } from "../../core/bounded-text.ts";
import { callId } from "../../core/calls.ts";
import { type CaseInput, checkRun, gistOf, type Run } from "../../core/cases.ts";
import { maskWith } from "../../core/masking.ts";
import { type ModelConnection, providerOf } from "../../core/models.ts";
import type { Message } from "../../db/history.ts";
import { readInstructions } from "../../db/installation.ts";
import { type Spender, whyOverBudget } from "../../db/usage.ts";
import { ModelError, type ModelRequest, type Reply } from "../models/model.ts";
import type { Basics } from "../services.ts";
import { briefingFor, whyNoAnswer } from "../step/reply.ts";
import { request, retryDelayFor } from "../step/request.ts";
import { limitFor, shorten } from "../step/window.ts";
import { admitCall } from "../tools/admit.ts";
import type { Catalog } from "../tools/catalog.ts";
import { createAnswerer, type Played } from "./calls.ts";

export type Runner = Basics & {
  model: ModelConnection;
  spender: Spender & { name: string };
  secrets: string[];
  signal: AbortSignal;
};

/** Waits out passing faults as a turn does. */
async function ask(
  { db, settings, model, spender, signal }: Runner,
  content: Pick<ModelRequest, "instructions" | "tools" | "history">,
): Promise<Reply & { text: string }> {
  const idleMs = settings.ROVE_MODEL_IDLE_SECONDS * 1000;
  for (let faults = 0; ; faults++) {
    const overBudget = await whyOverBudget(db, spender.authorId);
    if (overBudget)
      throw new ModelError(
        "lasting",
        overBudget.replace(/^Your/, () => `${spender.name}'s`),
      );
    let text = "";
    const onText: ModelRequest["onText"] = (part, piece) => {
      if (part === "text") text += piece;
    };
    try {
      const step = { db, attempt: spender, model, idleMs, signal };
      const reply = await request(step, { ...content, onText });
      return { ...reply, text };
    } catch (error) {
      const delayMs = error instanceof ModelError ? retryDelayFor(error, faults) : undefined;
      if (delayMs === undefined) throw error;
      await sleep(delayMs, undefined, { signal });
    }
  }
}

function messageOf(step: number, text: string, more: Partial<Message> = {}): Message {
  const role = step === 0 ? "user" : "assistant";
  const empty = { opaque: null, refuser: null, calls: [], attachments: [] };
  return { position: "1", step, role, text, ...empty, ...more };
}

/** Throws a `ModelError` where the model gave nothing to judge. */
export async function runCase(runner: Runner, contents: CaseInput, catalog: Catalog): Promise<Run> {
  const { db, settings, model, secrets, signal } = runner;
  const mask = maskWith(secrets);
  const realName = (name: string): string => catalog.find(name)?.spec.name ?? name;
  const expected = {
    ...contents,
    toolsCalled: contents.toolsCalled.map(realName),
    toolsNotCalled: contents.toolsNotCalled.map(realName),
  };
  // The tools that the case names are within reach, as they were in its conversation.
  const foundTools = [
    ...new Set([
      ...contents.recordings.map(({ tool }) => tool),
      ...expected.toolsCalled,
      ...expected.toolsNotCalled,
    ]),
  ];
  const isLent = (name: string): boolean => {
    const tool = catalog.find(name);
    return tool !== undefined && !catalog.isForModels(tool);
  };
  const setting = { inWorkspace: foundTools.some(isLent) };
  const workspace = setting.inWorkspace ? { folder: null } : undefined;
  const company = await readInstructions(db);
  const fixed = briefingFor(model, catalog, { company, foundTools, workspace, mask });
  const limit = limitFor(model, JSON.stringify(fixed).length);
  const view = {
    ...{ mask, provider: providerOf(model), images: new Map(), pages: new Map() },
    isTrusted: (tool: string) => catalog.find(tool)?.trusted === true,
    excerptLength: excerptLengthFor(model.contextTokens),
  };

  const answerCall = createAnswerer(contents, catalog, signal);
  const messages = [messageOf(0, contents.prompt)];
  const played: Played[] = [];
  let answer: string | undefined;
  for (let step = 1; answer === undefined && step <= settings.ROVE_STEP_BUDGET; step++) {
    const history = shorten({ summary: null, messages }, view, limit);
    const reply = await ask(runner, { ...fixed, history });
    const calls: Played[] = [];
    for (const [position, call] of reply.calls.entries()) {
      const admitted = await admitCall(catalog, call, secrets, setting);
      calls.push(await answerCall(admitted, callId("case", step, position)));
    }
    played.push(...calls);
    messages.push(messageOf(step, reply.text, { calls, opaque: reply.opaque ?? null }));
    if (calls.length > 0) continue;
    const fault = whyNoAnswer(reply, reply.text);
    if (fault) throw new ModelError("lasting", fault.replace(/ Retry.*/, ""));
    answer = mask(reply.text);
  }
  const called = played.map(({ tool }) => tool);
  return {
    fault: null,
    checks: checkRun(expected, called, answer),
    calls: played.map(({ tool, input, isUnrecorded }) => ({
      tool,
      gist: gistOf({ tool, input }),
      isUnrecorded,
    })),
    said: bounded(answer ?? ""),
  };
}
