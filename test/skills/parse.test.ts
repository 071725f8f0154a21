import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Refusal } from "../../core/errors.ts";
import { findSkills } from "../../core/skills/find.ts";
import { parseSkill } from "../../core/skills/parse.ts";
import { toName } from "../../core/skills/skill.ts";

const CLEAN = "---\nname: disk\ndescription: Check disks\n---\nRun df.\n";
const described = (value) => CLEAN.replace(" Check disks", () => value);
const essence = ({ name, description, body }) => ({ name, description, body });
const DISK = { name: "disk", description: "Check disks", body: "Run df.\n" };

test.each([
  ["with a byte-order mark and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["with CR alone", CLEAN.replaceAll("\n", "\r")],
  ["after blank lines", `\n  \n${CLEAN}`],
  [
    "with spaces at the ends of lines",
    "--- \nname: disk \ndescription: Check disks  \n---\t\n\nRun df.\n",
  ],
  ["with capitals", CLEAN.replace("name: disk", "Name: Disk").replace("desc", "Desc")],
  ["with comments", CLEAN.replace("disk\n", "disk # short\n# why\n")],
  ["with a quoted description", described(' "Check disks" # why')],
  ["with a comment before the description", described(" # what\n  Check disks")],
  ["with a colon in a nested value", described(" Check disks\nmetadata:\n  short: Use when: full")],
  ["with a folded description", described(" >-\n  Check\n  disks")],
  ["with a literal description", described(" |\n  Check\n\n  disks")],
  ["with a description over two lines", described("\n  Check\n  disks")],
])("a SKILL.md %s loads like a clean one", (_, text) => {
  expect(essence(parseSkill(text))).toEqual(DISK);
});

test.each([
  "Use when: disk is full",
  "Post in #ops, then see issue #12",
  "#ops first",
  "[Beta] checks",
  "`df` and *more*",
  '"Disk full" alerts: what to do',
  ">90% full",
  "Ends with:",
  "C:\\temp is full",
  "1.10",
  "null",
])("the unquoted description %s is kept whole", (description) => {
  expect(parseSkill(described(` ${description}`)).description).toBe(description);
});

test("a quoted description keeps the backslashes of a path, and real escapes still work", () => {
  for (const text of ["Open C:\\temp\\new: then go", "C:\\Users", "D:\\new", "Run .\\tools\\build"])
    expect(parseSkill(described(` "${text}"`)).description).toBe(text);
  expect(parseSkill(described(' "Say \\"caf\\u00e9\\":\\nC:\\\\a"')).description).toBe(
    'Say "café": C:\\a',
  );
});

test("a body keeps its own --- lines, and other keys stay in the file", () => {
  const header =
    "---\nname: disk\nallowed-tools: Bash(df:*) Read\nargument-hint: [host] [path]\nmetadata:\n  team: ops\ndescription: Use\n  when: full\n---\n\n";
  const body = "    indented\n\n---\nname: other\n---\nEnd";
  expect(parseSkill(header + body)).toEqual({
    name: "disk",
    description: "Use when: full",
    header,
    body,
    otherKeys: ["allowed-tools", "argument-hint", "metadata"],
  });
});

test("plain Markdown is named by what was given, its path or its heading", () => {
  const text =
    "<!-- x -->\n# Disk checks\n\n![logo](a.png)\n\n```\n# df\n```\nUse when a disk\nis full.\n\nMore.";
  const read = (...names) => {
    const { name, description } = parseSkill(text, ...names);
    return [name, description];
  };
  expect(read()).toEqual(["disk-checks", "Use when a disk is full."]);
  expect(read("a/Full Disk.MD")).toEqual(["full-disk", "Disk checks: Use when a disk is full."]);
  expect(read("space/skill.md")[0]).toBe("space");
  expect(read("a.md", "C++ / C#")[0]).toBe("cpp-c-sharp");
  expect(parseSkill("---\ntags: [a]\n---\nDépôt 東京\n===\nGo.")).toMatchObject({
    name: "dépôt-東京",
    description: "Go.",
  });
});

test.each([
  ["\n---\nname: disk\nRun df.\n", "2: The frontmatter never ends"],
  ["---\nname: disk\n---\nRun df.", "2: The frontmatter has no description"],
  [described(""), "3: The description needs at least one word"],
  [described("\n  - a\n  - b"), "3: The description must be text"],
  [described(` ${"a".repeat(2001)}`), "3: The description is over the limit of 2,000 characters"],
  [described(' "Open\nlicense: MIT'), "3: This value's quote never closes"],
  [described(" a: b\n  c\nstray words"), "5: The frontmatter is not valid YAML"],
  [described(" a\nname: again"), "4: The frontmatter is not valid YAML"],
  [described(" a\nNAME: again"), "4: This key is given twice"],
  [CLEAN.replace("disk", "../"), "2: The name needs at least one word"],
  [CLEAN.replace("Run df.", ""), "4: The skill has no instructions"],
  ["", "1: The skill has no instructions"],
  ["---\njust words\n---\nGo", "2: Expected a key and its value"],
  [CLEAN.slice(4), "1: Frontmatter must come first"],
  [`# Disk\n${CLEAN}`, "3: Frontmatter must come first"],
  ["Run df.", "1: The skill has no name"],
])("a fault names its file and line: %#", (text, message) => {
  expect(() => parseSkill(text)).toThrow(`SKILL.md, line ${message}`);
});

test("any text gives a whole skill or a refusal with its line", async () => {
  const piece = fc.constantFrom(
    ..."---|\n|\n|name: |description: |a|İ| |  |:|#|\"|'|[|>|*|&|- |? |\t|\0|\ud800|```".split("|"),
  );
  const text = fc.array(piece, { maxLength: 14 }).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.property(text, text, (top, rest) => {
      const source = `---\n${top}\n---\n${rest}`;
      let skill: ReturnType<typeof parseSkill>;
      try {
        skill = parseSkill(source, "a.md");
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
        const line = Number(/^a\.md, line (\d+): /.exec(error.message)[1]);
        return void expect(line).toBeLessThanOrEqual(source.split("\n").length);
      }
      expect(toName(skill.name)).toBe(skill.name);
      expect(parseSkill(skill.header + skill.body, "a.md")).toEqual(skill);
    }),
    { seed: 5, numRuns: 1500 },
  );
});

const tree = (files) =>
  Object.entries(files).map(([path, content]) => ({ path, bytes: Buffer.from(content) }));

test("each folder with a SKILL.md is a skill, and whatever is left out is listed", () => {
  const { skills, leftOut } = findSkills({
    trees: [
      tree({
        "repo/README.md": "# Ours",
        "repo/.agents/disk/Skill.MD": CLEAN,
        "repo/.agents/disk/refs/a.md": "\ufeffa\r\n",
        "repo/.agents/disk/empty.py": "",
        "repo/.agents/disk/.env": "A=1",
        "repo/.agents/disk/logo.png": [0x89, 0x50, 0, 0],
        "repo/.agents/disk/old.csv": Buffer.from("a\ncafé", "latin1"),
        "repo/.agents/disk/inner/SKILL.md": "Go deeper.",
      }),
    ],
  });
  expect(Object.fromEntries(skills.map(({ name, files }) => [name, files]))).toEqual({
    disk: [
      { path: "empty.py", text: "" },
      { path: "refs/a.md", text: "a\n" },
    ],
    inner: [],
  });
  expect(leftOut.map(({ path, reason }) => `${path.split("/").at(-1)}: ${reason}`)).toEqual([
    ".env: It is hidden.",
    "logo.png: It is not UTF-8 text.",
    "old.csv: Its line 2 is not UTF-8 text.",
    "README.md: It is in no folder with a SKILL.md.",
  ]);
});

test("a sample SKILL.md is a reference, and a hidden copy or an oversize reference is left out", () => {
  const { skills, leftOut } = findSkills({
    trees: [
      tree({
        "r/.claude/skills/disk/SKILL.md": CLEAN,
        "r/skills/disk/SKILL.md": CLEAN,
        "r/skills/disk/assets/SKILL.md": "",
        "r/skills/disk/tests/deploy/SKILL.md": "Deploy.",
        "r/skills/disk/api.json": "a".repeat(2 ** 20 + 1),
        "r/skills/templates/SKILL.md": "Use ours.",
      }),
    ],
  });
  expect(skills.map(({ name, files }) => [name, ...files.map(({ path }) => path)])).toEqual([
    ["disk", "assets/SKILL.md", "tests/deploy/SKILL.md"],
    ["templates"],
  ]);
  expect(leftOut).toEqual([
    { path: "r/skills/disk/api.json", reason: "It is over the limit of 1 MB." },
    { path: "r/.claude/skills/disk/", reason: "It repeats the skill in r/skills/disk/SKILL.md." },
  ]);
});

test("without a SKILL.md each Markdown file is a skill, and two cannot share a name", () => {
  const find = (files) => findSkills({ trees: [tree(files)] });
  const { skills, leftOut } = find({
    "a.md": "A",
    "x/b.markdown": "B",
    "README.md": "R",
    ".github/bug.md": "G",
    "c.sh": "C",
  });
  expect(skills.map(({ name }) => name)).toEqual(["a", "b"]);
  expect(leftOut.map(({ path }) => path)).toEqual([".github/bug.md", "README.md", "c.sh"]);
  expect(() => find({ "a.md": "A", "x/A.md": "B" })).toThrow("a.md and x/A.md are both named a");
  expect(() => find({ "a.md": Buffer.from("A\n\ncafé", "latin1") })).toThrow(
    "a.md, line 3, is not UTF-8",
  );
  expect(() => find({ "a.md": Buffer.from("\ufeffA", "utf16le") })).toThrow("a.md is not UTF-8");
  expect(() => find({ "a.md": "a".repeat(2 ** 20 + 1) })).toThrow("a.md is over the limit of 1 MB");
});
