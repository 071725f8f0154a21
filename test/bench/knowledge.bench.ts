import { loadavg } from "node:os";
import { expect, test } from "vitest";
import { knowledgeOf } from "../knowledge/documents.ts";
import { startEmbeddings } from "../support/embeddings.ts";
import { startRove } from "../support/rove.ts";

const DOCUMENTS = 500;
const PAGES_EACH = 20;
const WORDS_PER_PAGE = 500;
const VOCABULARY = 50_000;
const QUERIES = 60;

const rove = await startRove();
const { upload, indexed, search } = knowledgeOf(rove);
const embeddings = await startEmbeddings();

let seed = 5;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const between = (from: number, to: number) => from + Math.floor(random() * (to - from));

// As in English, the most frequent words are stop words. The rest are made up.
const STOP_WORDS =
  "the of and to a in is that for it as with be on not this by are or from at which but have an they you were their has".split(
    " ",
  );
const SYLLABLES = [..."bdfgklmnprtvz"].flatMap((first) => [..."aou"].map((last) => first + last));
const spell = (rank: number): string =>
  SYLLABLES[rank % SYLLABLES.length] +
  (rank >= SYLLABLES.length ? spell(Math.floor(rank / SYLLABLES.length)) : "k");
const wordAt = (rank: number) => STOP_WORDS[rank] ?? spell(rank);
/** Zipf's law: a word's frequency is the inverse of its rank. */
const words = (count: number) =>
  Array.from({ length: count }, () => wordAt(Math.floor(VOCABULARY ** random()) - 1));

const paragraph = () => Array.from({ length: 5 }, () => `${words(20).join(" ")}.`).join(" ");
const pages = Array.from({ length: DOCUMENTS * PAGES_EACH }, () => ({
  heading: words(3).join(" "),
  paragraphs: Array.from({ length: WORDS_PER_PAGE / 100 }, paragraph),
}));

/** Eight neighbouring words of one page, among others that it may not hold. */
function question() {
  const quoted = pages[between(0, pages.length)].paragraphs[2].split(" ").slice(2, 10).join(" ");
  return { q: `How do I ${quoted} when the ${words(2).join(" ")}?`, quoted };
}

const KINDS = {
  "one rare word": () => ({ q: wordAt(between(5000, VOCABULARY - 1)) }),
  "three common words": () => ({ q: [0, 0, 0].map(() => wordAt(between(30, 100))).join(" ") }),
  question,
};

async function measure(mode: string) {
  const rows = [];
  for (const [kind, next] of Object.entries(KINDS)) {
    const times: number[] = [];
    let answered = 0;
    for (let count = 0; count < QUERIES; count++) {
      const { q, quoted = "" } = next();
      const start = performance.now();
      const { items, fellBack } = await search(q);
      times.push(performance.now() - start);
      expect(fellBack).toBe(false);
      if (items.some(({ text }) => text.includes(quoted))) answered++;
    }
    times.sort((a, b) => a - b);
    const [median, p95] = [0.5, 0.95].map((share) =>
      Math.round(times[Math.floor(share * QUERIES)]),
    );
    rows.push({ mode, kind, median, p95, answered, load: Math.round(loadavg()[0]) });
  }
  console.table(rows);
  return rows;
}

test("search over 10,000 pages takes under 100 ms at the median, straight after loading them", async () => {
  const start = performance.now();
  const seconds = () => Math.round((performance.now() - start) / 1000);
  for (let index = 0; index < DOCUMENTS; index++) {
    const text = pages
      .slice(index * PAGES_EACH, (index + 1) * PAGES_EACH)
      .flatMap(({ heading, paragraphs }) => [`## ${heading}`, ...paragraphs]);
    await upload(`docs/${index}.md`, [`# ${words(4).join(" ")}`, ...text].join("\n\n"));
  }
  const { documents, passages } = await indexed({ timeout: 900_000, interval: 1000 });
  expect(documents.ready).toBe(DOCUMENTS);
  console.log(`${passages} passages were indexed after ${seconds()} s`);
  const byWords = await measure("words");

  await rove.api.call("saveModel", { body: embeddings.profiles.openai });
  await rove.api.call("setEmbedding", { body: { profile: "vectors", model: "medium" } });
  await indexed({ timeout: 900_000, interval: 1000 });
  console.log(`They were embedded after ${seconds()} s`);
  for (const { median, answered } of [...byWords, ...(await measure("fused"))]) {
    expect(median).toBeLessThan(100);
    expect(answered).toBeGreaterThan(0.9 * QUERIES);
  }
});
