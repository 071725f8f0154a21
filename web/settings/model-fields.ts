import { z } from "zod";
import {
  Abilities,
  abilitiesOf,
  ModelInput,
  type ModelProfile,
  Prices,
} from "../../core/models.ts";
import { compact, typedNumber } from "../ui/numbers.ts";

const YesOrNo = z
  .enum(["", "true", "false"])
  .transform((text) => (text ? text === "true" : undefined));
const Price = typedNumber(Prices.shape.input);

/** The model form's flat text fields, read into a profile. */
export const ModelFields: z.ZodType<ModelInput> = ModelInput.omit({ prices: true })
  .extend({
    contextTokens: typedNumber(Abilities.shape.contextTokens.unwrap()),
    maxOutputTokens: typedNumber(Abilities.shape.maxOutputTokens.unwrap()),
    images: YesOrNo,
    reasoning: YesOrNo,
    input: Price,
    output: Price,
    cacheRead: Price,
    cacheWrite: Price,
  })
  .transform(({ input, output, cacheRead, cacheWrite, ...profile }, context) => {
    if (input !== undefined && output !== undefined)
      return { ...profile, prices: { input, output, cacheRead, cacheWrite } };
    if ((input ?? output ?? cacheRead ?? cacheWrite) === undefined) return profile;
    context.addIssue({
      code: "custom",
      path: [input === undefined ? "input" : "output"],
      message: "Give both an input and an output price, or no prices",
    });
    return z.NEVER;
  });

/** Unrounded, since a price such as $0.125 is common. */
function price(amount: number): string {
  return amount.toLocaleString("en", {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: 10,
  });
}

/** What someone who is choosing between profiles wants to know. */
export function factsOf(profile: ModelProfile): string[] {
  const { contextTokens, images } = abilitiesOf(profile);
  const { prices } = profile;
  return [
    contextTokens ? `${compact(contextTokens)} window` : "Window unknown",
    images === undefined ? "Images unknown" : images ? "Takes images" : "No images",
    prices ? `${price(prices.input)} in, ${price(prices.output)} out per 1M tokens` : "No prices",
  ];
}
