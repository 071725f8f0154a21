import { z } from "zod";

type KindFacts = {
  label: string;
  example: string;
  /** What the protocol's SDK puts after the base address. */
  path: string;
  /** The same for embeddings, if it has them. */
  embeddingPath?: string;
  /** Turns the path of a pasted address into the base's. */
  base(path: string): string;
};

const KINDS = {
  openai: {
    label: "OpenAI-compatible",
    example: "https://api.openai.com/v1",
    path: "/chat/completions",
    embeddingPath: "/embeddings",
    // An address that ends in /api/chat is Ollama's, which speaks this protocol under /v1.
    base: (path) => path.replace(/\/chat\/completions$/, "").replace(/\/api\/chat$/, "/v1"),
  },
  ollama: {
    label: "Ollama",
    example: "http://localhost:11434",
    path: "/api/chat",
    embeddingPath: "/api/embed",
    base: (path) => path.replace(/(\/api(\/chat)?|(\/v1)?(\/chat\/completions)?)$/, ""),
  },
  anthropic: {
    label: "Anthropic",
    example: "https://api.anthropic.com",
    path: "/v1/messages",
    base: (path) => path.replace(/(\/api\/chat|(\/v1)?(\/messages|\/chat\/completions)?)$/, ""),
  },
} satisfies Record<string, KindFacts>;

export type ModelKind = keyof typeof KINDS;
export const ModelKind = z.enum(Object.keys(KINDS) as ModelKind[]);
export const MODEL_KINDS: Record<ModelKind, KindFacts> = KINDS;

function withPath(address: string, change: (path: string) => string): string {
  const { origin, pathname, search } = new URL(address);
  return origin + change(pathname.replace(/\/+$/, "")) + search;
}

/** Takes an address as people paste it, and gives the one that the protocol's SDK expects. */
export function baseUrlOf(kind: ModelKind, pasted: string): string {
  return withPath(pasted, MODEL_KINDS[kind].base);
}

/** The address that a turn will call. */
export function endpointOf(kind: ModelKind, pasted: string): string {
  return withPath(baseUrlOf(kind, pasted), (path) => path + MODEL_KINDS[kind].path);
}

export const ModelName = z
  .string()
  .trim()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N} ._:@+-]{0,63}$/u,
    "Use up to 64 letters, digits, spaces or . _ : @ + -",
  );

/** No saved profile may have this name, or removing it would hand its conversations to `OPENAI_*`. */
export const ENVIRONMENT_PROFILE = "environment";

export const PastedUrl = z
  .url({
    protocol: /^https?$/,
    error: "Expected an address such as https://api.openai.com/v1",
    abort: true,
  })
  .max(2000)
  .refine((text) => {
    const { username, password, search, hash } = new URL(text);
    // Azure's deployments need that one parameter.
    return username + password + hash + search.replace(/^\?api-version=[\w.-]+$/, "") === "";
  }, "Leave out credentials, # and any parameter but api-version; the key has its own field");

export const ApiKey = z
  .string()
  .trim()
  .max(4096)
  .regex(/^[\x20-\x7e]*$/, "A key holds only printable ASCII characters");

const price = z.number().min(0).max(1_000_000);

/** US dollars for a million tokens. Cached input costs the same as other input unless it has a price. */
export const Prices = z.object({
  input: price,
  output: price,
  cacheRead: price.optional(),
  cacheWrite: price.optional(),
});
export type Prices = z.infer<typeof Prices>;

/** What a model can do. A provider's metadata may say, and a profile's own setting outranks it. */
export const Abilities = z.object({
  contextTokens: z.number().int().min(1000).max(100_000_000).optional(),
  maxOutputTokens: z.number().int().min(16).max(10_000_000).optional(),
  images: z.boolean().optional(),
  /** Ask it to reason, where a protocol needs asking. */
  reasoning: z.boolean().optional(),
});
export type Abilities = z.infer<typeof Abilities>;

export const ModelOptions = Abilities.extend({ prices: Prices.optional() });
export type ModelOptions = z.infer<typeof ModelOptions>;

/** A profile as an admin enters it. Omit `apiKey` to keep the saved one; send "" for none. */
export const ModelInput = z.object({
  name: ModelName,
  kind: ModelKind,
  baseUrl: PastedUrl,
  model: z
    .string()
    .trim()
    .regex(/^\P{C}{1,200}$/u, "Expected the provider's name for the model"),
  apiKey: ApiKey.optional(),
  ...ModelOptions.shape,
});
export type ModelInput = z.infer<typeof ModelInput>;

/** A profile as the API shows it: never with its key. */
export const ModelProfile = z.object({
  name: z.string(),
  kind: ModelKind,
  baseUrl: z.string(),
  model: z.string(),
  ...ModelOptions.shape,
  /** What the provider's metadata said. `abilitiesOf` combines it with the settings above. */
  reported: Abilities,
  hasKey: z.boolean(),
  /** The company's default, for people who have not picked their own. */
  isDefault: z.boolean(),
  /** `environment` is the profile from `OPENAI_*`, which applies while none is saved. */
  source: z.enum(["saved", "environment"]),
});
export type ModelProfile = z.infer<typeof ModelProfile>;

export function abilitiesOf(profile: Abilities & { reported: Abilities }): Abilities {
  const { reported } = profile;
  return {
    contextTokens: profile.contextTokens ?? reported.contextTokens,
    maxOutputTokens: profile.maxOutputTokens ?? reported.maxOutputTokens,
    images: profile.images ?? reported.images,
    reasoning: profile.reasoning ?? reported.reasoning,
  };
}

/** What it takes to call a model. `apiKey` is empty for an endpoint that needs none. */
export type ModelConnection = ModelInput & { apiKey: string };

/** Tells one provider's model from another's. The model counts, since one address may serve several vendors. */
export function providerOf({
  kind,
  baseUrl,
  model,
}: Pick<ModelInput, "kind" | "baseUrl" | "model">): string {
  return `${kind} ${baseUrl} ${model}`;
}
