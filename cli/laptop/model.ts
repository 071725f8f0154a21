import { Refusal } from "../../core/errors.ts";
import {
  ApiKey,
  endpointOf,
  MODEL_KINDS,
  ModelInput,
  ModelKind,
  ModelName,
  PastedUrl,
} from "../../core/models.ts";
import type { Server } from "../connect.ts";
import { testConnection } from "../profiles.ts";
import type { Form } from "../terminal/form.ts";
import { paragraph } from "../terminal/wrap.ts";

const KINDS = ModelKind.options.map((kind) => ({
  kind,
  label: MODEL_KINDS[kind].label,
  detail: MODEL_KINDS[kind].example,
}));

/** Asks for a model until one answers, and saves that. */
export async function connectModel(form: Form, server: Server): Promise<void> {
  const { screen } = form;
  form.heading("Connect a model");
  let last: ModelInput | undefined;
  for (;;) {
    const body = await askForModel(form, last);
    const { ok, message } = await testConnection(server, body).catch((error: unknown) => {
      if (error instanceof Refusal && error.status === 400)
        return { ok: false, message: error.message };
      throw error;
    });
    if (ok) {
      await server.call("saveModel", { body });
      return screen.line(["green", "✓ "], message);
    }
    paragraph(screen, "yellow", message);
    screen.line();
    last = body;
  }
}

async function askForModel(form: Form, last: ModelInput | undefined): Promise<ModelInput> {
  const lastFirst = KINDS.toSorted(
    (a, b) => Number(b.kind === last?.kind) - Number(a.kind === last?.kind),
  );
  const { kind } = await form.choose("Provider", lastFirst);
  const kept = last?.kind === kind ? last : undefined;
  const address = kept?.baseUrl ?? MODEL_KINDS[kind].example;
  const baseUrl = await form.ask("Address", `Enter for ${address}`, PastedUrl, {
    current: address,
  });
  const hint = kept ? `Enter for ${kept.model}` : "the provider's name for it";
  const model = await form.ask("Model", hint, ModelInput.shape.model, { current: kept?.model });
  // Before the key is asked for, so that the person sees where it will go.
  form.screen.line("Rove will call ", ["cyan", endpointOf(kind, baseUrl)]);
  const current = kept?.baseUrl === baseUrl ? kept.apiKey : undefined;
  const keyHint = `hidden; Enter for ${current ? "the same" : "none"}`;
  const apiKey = await form.ask("Key", keyHint, ApiKey, { current, isSecret: true });
  const name = ModelName.safeParse(model.split("/").at(-1)).data ?? kind;
  return { name, kind, baseUrl, model, apiKey };
}
