/** Words as people would search for them: `listPullRequests` and `list_pull_request` give the same. */
function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  return (spaced.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) =>
    word.length > 3 ? word.replace(/(ies|ing|ed|es|e|s|y)$/, "") : word,
  );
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
      for (const word of wordsOf(text))
        index.set(word, (index.get(word) ?? new Map()).set(item, weight));
    }
  }
  return (query) => {
    const scores = new Map<T, number>();
    for (const word of new Set(wordsOf(query))) {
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
