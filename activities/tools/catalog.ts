import type { ToolSpec } from "../../core/calls.ts";
import { excerpt } from "../../core/text.ts";
import { readCatalogVersion } from "../../db/catalog.ts";
import type { Db } from "../../db/database.ts";
import { createListTools } from "./list-tools.ts";
import { portableSchema } from "./portable-schema.ts";
import type { Tool } from "./tool.ts";
import { wireName } from "./wire-name.ts";

export type Contribution = {
  /** By which `with` can replace it. */
  name?: "skills" | "plugins";
  /** Rove's own. The model is always offered them. */
  ownTools?: Tool[];
  /** Rove's own too, but only for a conversation that belongs to a workspace. */
  workspaceTools?: Tool[];
  /** Named `source/tool`. The model is offered them while they are few, and otherwise searches. */
  tools?: Tool[];
  /** For errands alone. No model is told of them, or can call them. */
  errandTools?: Tool[];
  /** Sources that are out of reach. Their tools are not offered, but a waiting call may still try. */
  unavailable?: { name: string; tools: Tool[] }[];
  /** Added to the system instructions. */
  instructions?: string;
};

/** Reads rows and contacts nothing. It is asked again only when the `catalog` table has counted a change. */
export type Source = () => Promise<Contribution>;

/** What about a conversation decides which tools its model has. */
export type Setting = { inWorkspace: boolean };

/** Everything that the company has connected, at one moment. */
export type Catalog = {
  specs: ToolSpec[];
  instructions: string[];
  /** The names of the sources that are out of reach. */
  unavailable: string[];
  /** Takes a tool's real name, or the one that a model knows it by. */
  find(name: string): Tool | undefined;
  isForModels(tool: Tool, setting?: Setting): boolean;
  /** What a model is sent. `found` names what its searches have turned up, the latest first. */
  offer(found: string[], maxSize: number, setting?: Setting): ToolSpec[];
  /** What it would be with these in place of the contributions of their names. */
  with(...changed: Contribution[]): Catalog;
};

/** Models choose badly among many more, and some providers refuse over 128. */
const MAX_OFFERED = 40;
/** Azure's limit. */
const MAX_DESCRIPTION_LENGTH = 1024;

type Offer = { spec: ToolSpec; size: number };

function offerOf({ spec: { name, description, inputSchema } }: Tool): Offer {
  const spec = {
    name: wireName(name),
    description: excerpt(description, MAX_DESCRIPTION_LENGTH) || name,
    inputSchema: portableSchema(inputSchema),
  };
  return { spec, size: JSON.stringify(spec).length };
}

/** The first of them always fits, or a search could never bring a large tool within reach. */
function fitting(offers: Offer[], maxSize: number): Offer[] {
  let size = 0;
  return offers.slice(0, MAX_OFFERED).filter((offer, index) => {
    size += offer.size;
    return index === 0 || size <= maxSize;
  });
}

function assemble(db: Db, parts: Contribution[]): Catalog {
  const tools = parts.flatMap((part) => part.tools ?? []);
  const unavailable = parts.flatMap((part) => part.unavailable ?? []);
  const ownTools = parts.flatMap((part) => part.ownTools ?? []);
  const workspaceTools = parts.flatMap((part) => part.workspaceTools ?? []);
  const own = [...ownTools, createListTools(db, { ownTools, workspaceTools, tools })];
  const errandTools = new Set(parts.flatMap((part) => part.errandTools ?? []));
  const all = [
    ...own,
    ...workspaceTools,
    ...tools,
    ...errandTools,
    ...unavailable.flatMap((source) => source.tools),
  ];
  const byName = new Map([
    ...all.map((tool) => [wireName(tool.spec.name), tool] as const),
    ...all.map((tool) => [tool.spec.name, tool] as const),
  ]);
  const offers = new Map(tools.map((tool) => [tool.spec.name, offerOf(tool)]));
  const totalSize = [...offers.values()].reduce((sum, { size }) => sum + size, 0);
  const names = unavailable.map(({ name }) => name);
  const absence = `These sources of tools cannot be reached now: ${names.join(", ")}. Go on without them, and say so when it matters to the answer.`;

  return {
    specs: all.map(({ spec }) => spec),
    instructions: [
      ...parts.flatMap((part) => part.instructions || []),
      ...(names.length > 0 ? [absence] : []),
    ],
    unavailable: names,
    find: (name) => byName.get(name),
    isForModels: (tool, setting) =>
      workspaceTools.includes(tool) ? setting?.inWorkspace === true : !errandTools.has(tool),
    with: (...changed) =>
      assemble(
        db,
        parts.map((part) => changed.find(({ name }) => name && name === part.name) ?? part),
      ),
    offer(found, maxSize, setting) {
      const chosen =
        offers.size <= MAX_OFFERED && totalSize <= maxSize
          ? [...offers.values()]
          : fitting(
              found.flatMap((name) => offers.get(name) ?? []),
              maxSize,
            );
      // In a fixed order, so that finding a tool again does not cost the provider's cache.
      const specs = chosen.map(({ spec }) => spec).sort((a, b) => (a.name < b.name ? -1 : 1));
      const always = setting?.inWorkspace ? [...own, ...workspaceTools] : own;
      return [...always.map(({ spec }) => spec), ...specs];
    },
  };
}

/** Costs one small query at most, however many tools there are. */
export function createCatalogOpener(
  db: Db,
  sources: Source[],
): (knownVersion?: string) => Promise<Catalog> {
  let kept: { version: string; catalog: Promise<Catalog> } | undefined;
  return async (knownVersion) => {
    const version = knownVersion ?? (await readCatalogVersion(db));
    if (kept?.version !== version) {
      const catalog = Promise.all(sources.map((read) => read())).then((parts) =>
        assemble(db, parts),
      );
      catalog.catch(() => {
        kept = undefined;
      });
      kept = { version, catalog };
    }
    return kept.catalog;
  };
}
