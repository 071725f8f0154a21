import type { Citation } from "./calls.ts";

const USUAL_COUNT = 5;

/** The address of a document's page. Undefined for any other path, since a model may have written it. */
export function knowledgeUrl(path: string, origin: string): URL | undefined {
  const url = URL.parse(path, origin);
  return url?.origin === origin && /^\/knowledge\/[\w-]+$/.test(url.pathname) ? url : undefined;
}

/** Each document once: all that the answer links to, then the first others that the turn found. */
export function chooseSources(citations: Citation[], answer: string): Citation[] {
  const linked = citations.filter(({ path }) => answer.includes(path));
  const documents = Map.groupBy([...linked, ...citations], ({ path }) => path.split(/[?#]/)[0]);
  return [...documents.values()]
    .flatMap((passages) => passages.slice(0, 1))
    .filter((citation, index) => index < USUAL_COUNT || linked.includes(citation));
}

export function describeUnavailable(names: string[]): string {
  return `Rove went on without ${new Intl.ListFormat("en-GB").format(names)}, which could not be reached.`;
}
