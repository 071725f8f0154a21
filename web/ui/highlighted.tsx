import { type ReactNode, useEffect, useMemo, useState } from "react";

/** Some grammars take quadratic time, which only past these would be felt. */
const MAX_LENGTH = 20_000;
const MAX_LINE_LENGTH = 1000;

/** Code in colour. It is plain until the grammars have loaded, and for good if they cannot. */
export function Highlighted({ text, language }: { text: string; language?: string }): ReactNode {
  const [grammars, setGrammars] = useState<typeof import("./highlight.ts")>();
  useEffect(() => {
    if (language) import("./highlight.ts").then(setGrammars, () => {});
  }, [language]);
  return useMemo(() => {
    const fits =
      text.length <= MAX_LENGTH && text.split("\n").every((line) => line.length <= MAX_LINE_LENGTH);
    return grammars && language && fits ? grammars.highlight(text, language) : text;
  }, [grammars, text, language]);
}
