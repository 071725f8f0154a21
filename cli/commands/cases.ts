import {
  type Case,
  CaseInput,
  type CaseSummary,
  describeExpectations,
  KEEPING,
} from "../../core/cases.ts";
import { describeIssues } from "../../core/errors.ts";
import { excerpt, plural } from "../../core/text.ts";
import { confirm, confirmLoss } from "../confirm.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { findByPrefix, readPages } from "../lists.ts";
import type { Json, Yes } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { clock } from "../terminal/time.ts";
import { paragraph } from "../terminal/wrap.ts";
import type { CaseOptions } from "./cases-menu.ts";
import { heading, parseNumber, showLines } from "./proposals-text.ts";

async function find(given: string): Promise<{ server: Server; found: Case }> {
  const number = parseNumber(given, "test case", "rove cases");
  const server = await connect();
  const { id } =
    (await server.call("listCases")).items.find((each) => each.number === number) ?? {};
  if (!id) throw new CommandError(`There is no test case ${number}, or it is not yours to see.`);
  return { server, found: await server.call("getCase", { params: { id } }) };
}

function withOptions(contents: CaseInput, options: CaseOptions): CaseInput {
  const given = (values: string[] | undefined): string[] | undefined =>
    values?.filter((value) => value.trim());
  const { name = contents.name, model = contents.model, prompt = contents.prompt } = options;
  const { data, error } = CaseInput.safeParse({
    ...{ name, model, prompt, recordings: contents.recordings },
    toolsCalled: given(options.calls) ?? contents.toolsCalled,
    toolsNotCalled: given(options.neverCalls) ?? contents.toolsNotCalled,
    textPresent: given(options.says) ?? contents.textPresent,
    textAbsent: given(options.neverSays) ?? contents.textAbsent,
  });
  if (data) return data;
  throw new CommandError(`${describeIssues(error)}. See --help for the options that change that.`);
}

function showContents(contents: CaseInput): void {
  heading(`Prompt, for the model ${contents.model}`);
  showLines(contents.prompt);
  heading("Expectations");
  showLines(describeExpectations(contents).join("\n"));
}

export async function list({ json }: Json): Promise<void> {
  const { items } = await (await connect()).call("listCases");
  if (json) return stdout.json({ items });
  if (items.length === 0)
    return stdout.line(["dim", "There are no test cases. Save one with `rove cases save`."]);
  const rowOf = ({ number, name, model, author, savedAt }: CaseSummary): Row => [
    [],
    [`${number}`, excerpt(name, 50), model, author.name, clock(savedAt)],
  ];
  table(stdout, [["dim", ["No.", "Name", "Model", "Author", "Saved"]], ...items.map(rowOf)]);
}

export async function show(number: string, { json }: Json): Promise<void> {
  const { found } = await find(number);
  if (json) return stdout.json(found);
  stdout.line(["bold", `Test case ${found.number}: ${found.name}`]);
  showContents(found.contents);
  for (const { tool, input, anyInput, status, output } of found.contents.recordings) {
    heading(`${tool} ${anyInput ? "with any arguments" : JSON.stringify(input)}: ${status}`);
    showLines(output);
  }
}

async function findConversation(server: Server, given: string | undefined): Promise<string> {
  if (given && /^[\da-f-]{36}$/i.test(given)) return given;
  const all = await readPages(
    (query) => server.call("listConversations", { query }),
    given ? undefined : 1,
  );
  if (given) return findByPrefix(all, given, "conversation", "rove conversations").id;
  if (!all[0]) throw new CommandError("You have no conversation to save.");
  return all[0].id;
}

export async function save(given: string | undefined, options: CaseOptions & Yes): Promise<void> {
  const server = await connect();
  const params = { id: await findConversation(server, given) };
  const { contents, leftOut } = await server.call("draftCase", { params });
  const body = withOptions(contents, options);
  stdout.line(["bold", body.name], `, with ${plural(body.recordings.length, "recorded result")}`);
  showContents(body);
  stdout.line();
  for (const note of [...leftOut, KEEPING]) paragraph(stdout, "yellow", note);
  await confirm(options, "Save it?");
  done(`Saved test case ${(await server.call("saveCase", { body })).number}.`);
}

export async function edit(number: string, options: CaseOptions): Promise<void> {
  if (Object.keys(options).length === 0)
    throw new CommandError("Say what to change; see `rove cases edit --help`.");
  const { server, found } = await find(number);
  const body = withOptions(found.contents, options);
  await server.call("editCase", { params: { id: found.id }, body });
  done(`Saved test case ${found.number}.`);
}

export async function remove(number: string, options: Yes): Promise<void> {
  const { server, found } = await find(number);
  if (found.whyFixed) throw new CommandError(found.whyFixed);
  await confirmLoss(
    options,
    `The test case “${found.name}” will be erased for good.`,
    "Delete it?",
  );
  await server.call("deleteCase", { params: { id: found.id } });
  done(`Deleted test case ${found.number}.`);
}
