import { manifestOf } from "../support/plugins.ts";

const source = `export function run({ operation, args, settings }) {
  if (operation === "spin") for (;;);
  if (operation === "hog") for (const kept = []; ; ) kept.push(new Uint8Array(2 ** 24));
  return { crates: Math.ceil(args.items / args.perCrate) + Number(settings.spare) };
}`;

const whole = { type: "integer", minimum: 1 };
const operation = (id, name, surfaces, inputSchema = {}) => ({
  ...{ id, name, description: `${name}.`, surfaces },
  inputSchema: { type: "object", ...inputSchema },
});

/** A user plugin with an operation on each surface. */
export function crates(version = "1.0.0", content = "Count before you pack.") {
  return manifestOf("crates", version, {
    category: "user",
    execution: { runtime: "node", source },
    operations: [
      operation("count", "Count crates", ["tool", "action"], {
        properties: { items: whole, perCrate: whole, fragile: { type: "boolean" } },
        required: ["items", "perCrate"],
      }),
      operation("spin", "Spin", ["step"]),
      operation("hog", "Hog", ["action"]),
    ],
    pages: [{ id: "packing", title: "Packing", content, actions: ["count"] }],
    settings: [{ key: "spare", label: "Add a spare", type: "boolean", default: false }],
    capabilities: ["execute:offline"],
  });
}
