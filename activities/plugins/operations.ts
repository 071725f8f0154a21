/** The active plugins' operations, as tools. */
import type { Operation } from "../../core/plugins/fields.ts";
import { operationToolName } from "../../core/plugins/pages.ts";
import { oneLine } from "../../core/text.ts";
import type { Db } from "../../db/database.ts";
import { type ActivePlugin, listActivePlugins } from "../../db/plugins/active.ts";
import { whyInvalid } from "../schemas/index.ts";
import type { Source } from "../tools/catalog.ts";
import { InvalidInput, type Tool } from "../tools/tool.ts";
import { runOperation } from "./interpreter.ts";

function toolOf(plugin: ActivePlugin, { id, name, description, inputSchema }: Operation): Tool {
  const { manifest, settings, revision } = plugin;
  const tool = operationToolName(manifest.id, id);
  return {
    spec: { name: tool, description, inputSchema },
    async prepare(input) {
      const fault = await whyInvalid(inputSchema, input);
      if (fault) throw new InvalidInput(`Invalid arguments. ${fault}`);
      return {
        ...{ tool, input, revision },
        summary: `Runs “${oneLine(name)}” of the plugin ${manifest.id} ${manifest.version}, with no network, files or secrets.`,
        // Its code can reach nothing, so an interrupted call has had no effect.
        subject: { tool, input, needsPerson: true, repeatable: true },
      };
    },
    run: ({ input: args }, { signal }) =>
      runOperation(
        { source: manifest.execution?.source ?? "", operation: id, args, settings },
        signal,
      ),
  };
}

export function operationSource(db: Db): Source {
  return async () => {
    const [tools, errandTools]: [Tool[], Tool[]] = [[], []];
    for (const plugin of await listActivePlugins(db)) {
      for (const operation of plugin.manifest.operations) {
        const isForModels = operation.surfaces.some((surface) => surface !== "action");
        (isForModels ? tools : errandTools).push(toolOf(plugin, operation));
      }
    }
    return { tools, errandTools };
  };
}
