import { z } from "zod";

const WHOLE = /^(\d+|[1-9]\d{0,2}(,\d{3})+)$/;
const DOLLARS = /^\$?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)$/;

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Every digit, in a form that `typedNumber` reads back. */
export function exact(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 21 });
}

/** 1.25M */
export function compact(value: number): string {
  return COMPACT.format(value);
}

/** In units of 1,024, as the limits on files are. */
export function fileSize(bytes: number): string {
  if (bytes < 2 ** 10) return `${bytes} B`;
  return bytes < 2 ** 20
    ? `${Math.round(bytes / 2 ** 10)} KB`
    : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

/** What a field for `typedNumber` starts with. */
export function toTyped(value: number | undefined): string {
  return value === undefined ? "" : exact(value);
}

/**
 * Reads a text field as a count or as dollars, within the limits of `schema`. Empty means unset.
 * A number field would not do: it reports what it cannot read as empty, which would lift a limit.
 */
export function typedNumber(schema: z.ZodNumber): z.ZodType<number | undefined, string> {
  const whole = schema.format === "safeint";
  const range = `from ${exact(schema.minValue ?? 0)} to ${exact(schema.maxValue ?? 0)}`;
  return z
    .string()
    .trim()
    .transform((text, context) => {
      if (text === "") return undefined;
      const value = Number(text.replace(/[$,]/g, ""));
      const readable = (whole ? WHOLE : DOLLARS).test(text);
      if (readable && schema.safeParse(value).success) return value;
      if (readable) context.addIssue(`Enter a number ${range}`);
      else
        context.addIssue(
          whole ? "Enter a whole number, such as 200,000" : "Enter dollars, such as 2.50",
        );
      return z.NEVER;
    });
}
