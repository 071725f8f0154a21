import type { CallStatus } from "./calls.ts";
import type { Json, JsonObject } from "./json.ts";
import { excerpt } from "./text.ts";

type Reading = [verb: keyof typeof VERBS, object: string];

const VERBS = {
  Searching: "Searched",
  Reading: "Read",
  Listing: "Listed",
  Loading: "Loaded",
  Recording: "Recorded",
  Storing: "Stored",
  Drafting: "Drafted",
  Revising: "Revised",
  Cancelling: "Cancelled",
};

function quoted(value: Json | undefined): string {
  return `“${excerpt(String(value ?? ""), 60)}”`;
}

/** Rove's own tools that need no approval. Every other tool's name has a slash, so none can pass for these. */
function readingOf(
  tool: string,
  { search, query, name, file, path, offset }: JsonObject,
): Reading | undefined {
  switch (tool) {
    case "read_output":
      return search
        ? ["Searching", `a long text for ${quoted(search)}`]
        : ["Reading", "more of a long text"];
    case "list_tools":
      return query ? ["Searching", `the tools for ${quoted(query)}`] : ["Listing", "the tools"];
    case "search_skills":
      return query ? ["Searching", `the skills for ${quoted(query)}`] : ["Listing", "the skills"];
    case "load_skill":
      return file
        ? ["Reading", `${quoted(file)} of the skill ${quoted(name)}`]
        : ["Loading", `the skill ${quoted(name)}`];
    case "search_knowledge":
      return ["Searching", `the documents for ${quoted(query)}`];
    case "read_knowledge":
      return ["Reading", "more of a document"];
    case "draft_proposal":
      return ["Drafting", "a proposal"];
    case "revise_proposal":
      return ["Revising", "a proposal"];
    case "cancel_proposal":
      return ["Cancelling", "a proposal"];
    case "list_proposals":
      return ["Listing", "the proposals"];
    case "list_directory":
      return ["Listing", path && path !== "." ? quoted(path) : "the workspace"];
    case "read_file":
      return ["Reading", offset ? `more of ${quoted(path)}` : quoted(path)];
    case "search_files":
      return [
        "Searching",
        `${path && path !== "." ? quoted(path) : "the files"} for ${quoted(query)}`,
      ];
    case "prepare_project":
      return ["Recording", "the project's name, remote and commit"];
    case "save_project_report":
      return ["Storing", "the project's report"];
    case "list_project":
      return name ? ["Reading", `the project ${quoted(name)}`] : ["Listing", "your projects"];
    default:
      return undefined;
  }
}

/** The one line that stands in a chat for a call that only reads. Undefined for any other call. */
export function describeReading(
  tool: string,
  input: JsonObject,
  status: CallStatus,
): string | undefined {
  const reading = readingOf(tool, input);
  if (!reading) return undefined;
  const [verb, object] = reading;
  if (status === "succeeded") return `${VERBS[verb]} ${object}`;
  const isOpen = status === "waiting" || status === "running";
  return `${verb} ${object}${isOpen ? "…" : " did not succeed"}`;
}
