import { wordsOf } from "./words.ts";

const HUMP = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

/** Crude, but the same for a word and its plural: the ending that `process` and `processes` differ in goes whole. */
function stemOf(word: string): string {
  return word
    .replace(/(?<=..)s$/, "")
    .replace(/(?<=...)(ing|ed)$/, "")
    .replace(/(?<=...)[eisy]+$/, "");
}

/** `listPullRequests` gives its parts as `list_pull_request` does, and `GitHub` is still `github`. */
function stemsOf(text: string): Set<string> {
  const humped = (text.match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => HUMP.test(word));
  const parts = humped.flatMap((word) => word.split(HUMP));
  return new Set(wordsOf(`${text} ${parts.join(" ")}`).map(stemOf));
}

export type Described = { name: string; description: string };

const NAME_WEIGHT = 3;

/** Gives a search of names and descriptions, best first. Rare words and words in a name count most. */
export function createRanking<T>(
  items: T[],
  describe: (item: T) => Described,
): (query: string) => T[] {
  const index = new Map<string, Map<T, number>>();
  for (const item of items) {
    const { name, description } = describe(item);
    for (const [text, weight] of [
      [description, 1],
      [name, NAME_WEIGHT],
    ] as const) {
      for (const word of stemsOf(text))
        index.set(word, (index.get(word) ?? new Map()).set(item, weight));
    }
  }
  return (query) => {
    const scores = new Map<T, number>();
    for (const word of stemsOf(query)) {
      const holders = index.get(word) ?? new Map<T, number>();
      const rarity = Math.log(1 + items.length / holders.size);
      for (const [item, weight] of holders)
        scores.set(item, (scores.get(item) ?? 0) + weight * rarity);
    }
    // Of two that match alike, the one with less else in its name is the closer.
    const nameLength = (item: T): number => describe(item).name.length;
    return [...scores]
      .sort(([a, first], [b, second]) => second - first || nameLength(a) - nameLength(b))
      .map(([item]) => item);
  };
}
