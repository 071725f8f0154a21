import type { Manifest } from "./fields.ts";

export type SettingValues = Record<string, string | boolean>;

const REFERENCE = /\$\{settings\.([^{}\n]{0,200})\}/g;

/** The key of each `${settings.KEY}` in the text. */
export function referencedSettings(text: string): string[] {
  return Array.from(text.matchAll(REFERENCE), ([, key = ""]) => key);
}

/**
 * Each declared setting's saved value, or else its default; one with neither is left out. A value
 * of the wrong type, saved for another version, counts as none.
 */
export function resolveSettings(
  { settings }: Pick<Manifest, "settings">,
  values: Record<string, unknown>,
): SettingValues {
  const resolved: SettingValues = {};
  for (const { key, type, default: fallback } of settings) {
    const saved = values[key];
    const fits = type === "text" ? typeof saved === "string" : typeof saved === "boolean";
    const value = fits ? (saved as string | boolean) : fallback;
    if (value !== undefined) resolved[key] = value;
  }
  return resolved;
}

/** One pass, so that nothing in a value is read as a reference. */
export function fillSettings(text: string, resolved: SettingValues): string {
  return text.replace(REFERENCE, (_reference, key: string) =>
    Object.hasOwn(resolved, key) ? String(resolved[key]) : "",
  );
}
