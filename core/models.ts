import { z } from "zod";

export const ModelKind = z.enum(["openai"]);
export type ModelKind = z.infer<typeof ModelKind>;

export const ModelName = z
  .string()
  .trim()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N} ._:@+-]{0,63}$/u,
    "Use up to 64 letters, digits, spaces or . _ : @ + -",
  );

/** Takes an address as people paste it, and gives the one that the provider's SDK expects. */
export const BaseUrl = z
  .url({
    protocol: /^https?$/,
    error: "Expected an address such as https://api.openai.com/v1",
    abort: true,
  })
  .max(2000)
  .refine((text) => {
    const { username, password, search, hash } = new URL(text);
    return username + password + search + hash === "";
  }, "Leave out credentials, ? and #; the key has its own field")
  .overwrite((text) => new URL(text).href.replace(/(\/chat\/completions)?\/*$/, ""));

export const ApiKey = z
  .string()
  .trim()
  .max(4096)
  .regex(/^[\x20-\x7e]*$/, "A key holds only printable ASCII characters");

/** A profile as an admin enters it. Omit `apiKey` to keep the saved one; send "" for none. */
export const ModelInput = z.object({
  name: ModelName,
  kind: ModelKind,
  baseUrl: BaseUrl,
  model: z
    .string()
    .trim()
    .regex(/^\P{C}{1,200}$/u, "Expected the provider's name for the model"),
  apiKey: ApiKey.optional(),
});
export type ModelInput = z.infer<typeof ModelInput>;

/** A profile as the API shows it: never with its key. */
export const ModelProfile = z.object({
  name: z.string(),
  kind: ModelKind,
  baseUrl: z.string(),
  model: z.string(),
  hasKey: z.boolean(),
  isDefault: z.boolean(),
  /** `environment` is the profile from `OPENAI_*`, which applies while none is saved. */
  source: z.enum(["saved", "environment"]),
});
export type ModelProfile = z.infer<typeof ModelProfile>;

/** What it takes to call a model. `apiKey` is empty for an endpoint that needs none. */
export type ModelConnection = Required<ModelInput>;
