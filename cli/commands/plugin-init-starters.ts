import type { Category } from "../../core/plugins/fields.ts";

const SOURCE = `export function run({ operation, args, settings }) {
  if (operation !== "greet") throw new Error("Unknown operation: " + operation);
  return settings.greeting + ", " + args.name + "!";
}
`;

const STARTERS: Record<Category, object> = {
  agent: {
    description: "What Rove has learned about how this company works.",
    skills: [
      {
        name: "Status update",
        markdown:
          // biome-ignore lint/suspicious/noTemplateCurlyInString: the manifest's own syntax.
          "Use when someone asks for a status update.\n\nWrite for ${settings.audience}. Say what is done, what is next and what is blocked, in that order.",
      },
    ],
    settings: [{ key: "audience", label: "Who reads updates", type: "text", default: "the team" }],
  },
  user: {
    description: "Greets people by name.",
    execution: { runtime: "node", source: SOURCE },
    operations: [
      {
        id: "greet",
        name: "Greet",
        description: "Returns a greeting for one person.",
        inputSchema: {
          type: "object",
          properties: { name: { type: "string", title: "Name", minLength: 1 } },
          required: ["name"],
          additionalProperties: false,
        },
        surfaces: ["tool", "action"],
      },
    ],
    pages: [
      {
        id: "greetings",
        title: "Greetings",
        content: "Enter a name to greet.",
        actions: ["greet"],
      },
    ],
    settings: [{ key: "greeting", label: "Greeting", type: "text", default: "Hello" }],
    capabilities: ["execute:offline"],
  },
  channel: {
    description: "Lets another program talk to Rove with signed JSON.",
    channel: {
      type: "hmac-json",
      signing: {
        secret: "signing-secret",
        timestampHeader: "x-timestamp",
        signatureHeader: "x-signature",
      },
      incoming: {
        eventId: "/id",
        tenant: "/tenant",
        actor: "/user",
        destination: "/room",
        thread: "/thread",
        text: "/text",
        approvalId: "/approval/id",
        decision: "/approval/decision",
      },
      outgoing: {
        url: "https://chat.example/replies",
        secret: "reply-token",
        fields: { destination: "room", thread: "thread", text: "text" },
      },
    },
    secrets: [
      { key: "signing-secret", label: "Secret that signs events", required: true },
      { key: "reply-token", label: "Token for replies", required: true },
    ],
    capabilities: ["channel:ingress", "channel:delivery"],
  },
};

export function starterManifest(id: string, name: string, category: Category): string {
  const identity = { schemaVersion: 1, apiVersion: 1, id, name, version: "0.1.0", category };
  return `${JSON.stringify({ ...identity, ...STARTERS[category] }, null, 2)}\n`;
}

export function starterReadme(name: string): string {
  return `# ${name}

A plugin for Rove. All of it is in \`rove-plugin.json\`.

1. Edit the manifest, and raise its \`version\`.
2. Run \`rove plugin check\`.
3. Push or merge to the default branch. The workflow tags that commit, as in \`v0.1.0\`, and publishes
   a release with the manifest attached.
4. In Rove, an admin approves this repository under Plugins, then prepares, reviews and activates the release.

A released version never changes. To mend one, release the next.
`;
}
