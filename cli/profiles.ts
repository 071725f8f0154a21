import type { Output } from "../core/api/client.ts";
import type { ModelInput, ModelProfile } from "../core/models.ts";
import type { Server } from "./connect.ts";
import { CommandError } from "./errors.ts";
import { patiently } from "./terminal/spinner.ts";

export type Profiles = Output<"listModels">;

export function findProfile({ items }: Profiles, name: string): ModelProfile {
  const profile = items.find((each) => each.name === name.trim());
  if (profile) return profile;
  const names = items.map((each) => each.name).join(", ") || "none";
  throw new CommandError(`There is no model profile named ${name}; Rove has ${names}.`);
}

/** What the caller's new conversations get. The company's never stands in for a removed pick. */
export function defaultProfile({ items, mine }: Profiles): ModelProfile | undefined {
  return items.find(({ name, isDefault }) => (mine === null ? isDefault : name === mine));
}

/** Why there is no `defaultProfile`. `picker` is the command that picks one. */
export function whyNoDefault({ items, mine }: Profiles, picker: string): string {
  if (items.length === 0)
    return "No model is connected. An admin can connect one with `rove auth set`.";
  const cause =
    mine === null
      ? "Neither you nor the company has a default model"
      : `Your default model, ${mine}, was removed`;
  return `${cause}. Pick one with ${picker}; Rove has ${items.map(({ name }) => name).join(", ")}.`;
}

export function describeProfile({ name, model }: ModelProfile): string {
  return name === model ? name : `${name} (${model})`;
}

export function defaultMarks({ name, isDefault }: ModelProfile, { mine }: Profiles): string[] {
  return [...(isDefault ? ["company default"] : []), ...(name === mine ? ["your default"] : [])];
}

export async function requireAdmin(server: Server, action: string): Promise<void> {
  const { role } = await server.call("getMe");
  if (role !== "admin") throw new CommandError(`Only an admin can ${action}.`);
}

export function testConnection(server: Server, body: ModelInput): Promise<Output<"testModel">> {
  return patiently("Testing the connection", (signal) =>
    server.call("testModel", { body, signal }),
  );
}
