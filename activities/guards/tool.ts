import { z } from "zod";
import type { Action } from "../../core/calls.ts";
import {
  GUARD_TOOL,
  PART_LABELS,
  PARTS,
  type Part,
  type PartName,
  Plan,
} from "../../core/guards.ts";
import { JsonObject } from "../../core/json.ts";
import { joinLines } from "../../core/text.ts";
import { digestOf } from "../tools/admit.ts";
import type { Catalog } from "../tools/catalog.ts";
import { InvalidInput, inputSchemaOf, parseInput, type Tool } from "../tools/tool.ts";

const MAX_PERIOD_SECONDS = 86_400;
const MAX_CHECKS = 1440;

const Seconds = z.number().int().min(1).max(MAX_PERIOD_SECONDS);

/** `input` is a parameter because providers take no schema of "any JSON", which has to refer to itself. */
function inputWith<T>(input: z.ZodType<T>) {
  const part = z.strictObject({ tool: z.string().max(200), input });
  return z.strictObject({
    ...{ change: part, check: part, undo: part },
    periodSeconds: Seconds,
    intervalSeconds: Seconds,
    reason: z.string().max(500).optional().describe("One sentence for the approver"),
  });
}

const Input = inputWith(JsonObject.default({}))
  .refine(({ periodSeconds, intervalSeconds }) => intervalSeconds <= periodSeconds, {
    path: ["intervalSeconds"],
    message: "Expected no more than periodSeconds",
  })
  .refine(({ periodSeconds, intervalSeconds }) => periodSeconds / intervalSeconds <= MAX_CHECKS, {
    path: ["intervalSeconds"],
    message: `That would be more than ${MAX_CHECKS} checks`,
  });

const DESCRIPTION =
  "Makes a risky change that undoes itself if it goes wrong, under one approval. Each part is a tool's name and its arguments. " +
  "After the change succeeds, Rove repeats the check every intervalSeconds for periodSeconds, and runs the undo once if it fails " +
  "(as with a nonzero exit). The check must change nothing. Gives the change's result; the rest is reported later.";

async function preparePart(
  catalog: Catalog,
  name: PartName,
  part: Part,
): Promise<{ tool: Tool; action: Action }> {
  const tool = catalog.find(part.tool);
  // With no setting, a workspace's tools are out too: their terminal may be gone before the period is over.
  if (!tool || !catalog.isForModels(tool) || tool.spec.name === GUARD_TOOL)
    throw new InvalidInput(
      `${name}: That tool is unknown, or cannot be part of a guarded change. Find one with list_tools.`,
    );
  try {
    return { tool, action: await tool.prepare(part.input) };
  } catch (error) {
    throw error instanceof InvalidInput ? new InvalidInput(`${name}: ${error.message}`) : error;
  }
}

function compose(plan: Plan, parts: Record<PartName, Action>): Action {
  const each = <T>(pick: (action: Action) => T): Record<PartName, T> => ({
    change: pick(parts.change),
    check: pick(parts.check),
    undo: pick(parts.undo),
  });
  const labelled = (field: "summary" | "warning"): string => {
    const texts = each((action) => action[field]);
    if (texts.change && new Set(Object.values(texts)).size === 1)
      return `All three: ${texts.change}`;
    return PARTS.flatMap((name) =>
      texts[name] ? `${PART_LABELS[name]}: ${texts[name]}` : [],
    ).join(" ");
  };
  const input = { ...plan, ...each(({ tool, input }) => ({ tool, input })) };
  const { change, check, undo } = each(({ subject }) => subject);
  return {
    ...{ tool: GUARD_TOOL, input },
    revision: JSON.stringify(each(({ revision }) => revision)),
    summary: labelled("summary"),
    warning: labelled("warning") || undefined,
    subject: {
      ...{ tool: GUARD_TOOL, input, parts: { change, check, undo } },
      needsAdmin: [change, check, undo].some(({ needsAdmin }) => needsAdmin),
      repeatable: change.repeatable || change.readOnly,
    },
    partDigests: { check: digestOf(parts.check), undo: digestOf(parts.undo) },
  };
}

/** Its own call makes the change. The door begins its guard with that call's claim. */
export function createGuardedChange(openCatalog: () => Promise<Catalog>): Tool {
  // What runs is the very tool that was described and judged, whatever the catalog has become.
  const changes = new WeakMap<Action, { tool: Tool; action: Action }>();
  return {
    spec: {
      name: GUARD_TOOL,
      description: DESCRIPTION,
      inputSchema: inputSchemaOf(inputWith(z.unknown().meta({ type: "object" }))),
    },

    async refresh(signal, input) {
      const [catalog, plan] = [await openCatalog(), Plan.parse(input)];
      for (const name of PARTS)
        await catalog.find(plan[name].tool)?.refresh?.(signal, plan[name].input);
    },

    async prepare(given) {
      const [plan, catalog] = [parseInput(Input, given), await openCatalog()];
      const change = await preparePart(catalog, "change", plan.change);
      const action = compose(plan, {
        change: change.action,
        check: (await preparePart(catalog, "check", plan.check)).action,
        undo: (await preparePart(catalog, "undo", plan.undo)).action,
      });
      changes.set(action, change);
      return action;
    },

    async run(action, run) {
      const change = changes.get(action);
      if (!change) throw new Error("A guarded change was run without being prepared");
      const result = await change.tool.run(change.action, run);
      const notes = {
        succeeded:
          "[The change is made. Rove is now checking it, and will report here how that ends.]",
        failed: "[The change failed, so neither the check nor the undo will run.]",
        unknown: "",
      };
      return { ...result, output: joinLines(result.output, notes[result.status]) };
    },
  };
}
