import { hash } from "node:crypto";

export type Random = ReturnType<typeof randomFor>;

/** Each purpose has a sequence of its own, so that timing cannot change what a seed picks. */
export function randomFor(seed: number, purpose: string) {
  let drawn = 0;
  const below = (limit: number) =>
    hash("sha256", `${seed} ${purpose} ${drawn++}`, "buffer").readUInt32BE() % limit;
  return {
    below,
    pick: <T>(items: readonly T[]) => items[below(items.length)],
    shuffle: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, rank: below(2 ** 32) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
