import { z } from "zod";
import { excerptLengthFor, KEPT_LENGTH } from "../../core/bounded-text.ts";
import { MAX_PATH_LENGTH, toName } from "../../core/skills/skill.ts";
import { excerpt, head } from "../../core/text.ts";
import { readOnlyTool, type Tool } from "../tools/tool.ts";
import type { Library } from "./library.ts";
import type { Search } from "./search-skills.ts";

/** Room for a page's last line. */
const PAGE_FRAME = 150;

const NOT_RUN =
  "Scripts among them are only text: they are on no disk, and loading one runs nothing.";

const Input = z.strictObject({
  name: z.string().min(1).max(200).describe("The skill's name"),
  file: z
    .string()
    .trim()
    .max(MAX_PATH_LENGTH)
    .optional()
    .describe("Read this reference file of the skill, in place of its instructions"),
  offset: z
    .number()
    .int()
    .min(0)
    .optional()
    .describe("Start at this character, as an earlier page says"),
});

function withFileList(body: string, paths: string[]): string {
  if (paths.length === 0) return body.trimEnd();
  return `${body.trimEnd()}\n\n[Reference files, to read with load_skill when needed. ${NOT_RUN}]\n${paths.join("\n")}`;
}

/** Links in a skill come as `./forms.md#top` or `FORMS.md`. */
function matchPath(paths: string[], asked: string): string | undefined {
  const wanted = asked
    .normalize()
    .replaceAll("\\", "/")
    .replace(/^\.?\//, "");
  const loose = wanted.replace(/#.*/, "").toLowerCase();
  return (
    paths.find((path) => path === wanted) ?? paths.find((path) => path.toLowerCase() === loose)
  );
}

/** A page that was itself cut for the window would skip text, and its offset would lie. */
function page(title: string, text: string, offset: number, windowTokens: number | null): string {
  const room = Math.min(excerptLengthFor(windowTokens), 2 * KEPT_LENGTH);
  const shown = head(text.slice(offset), room - title.length - PAGE_FRAME);
  const next = offset + shown.length;
  const onward =
    next < text.length
      ? `There is more. Continue with offset ${next}, of ${text.length}.`
      : "That is the end.";
  return `${title}\n${shown}\n[${onward}]`;
}

export function createLoadSkill(library: Library, search: Search): Tool {
  return readOnlyTool({
    name: "load_skill",
    description:
      "Reads a skill's instructions and lists its reference files, or reads one of those files. It needs no approval, and runs no script.",
    summary: "Reads one of the company's skills.",
    input: Input,
    trusted: true,
    async run({ name: asked, file, offset = 0 }, call) {
      const skill = await library.find(toName(asked));
      if (!skill) {
        const near = search(asked)
          .slice(0, 5)
          .map(({ name }) => name);
        const hint = near.length > 0 ? ` The closest are: ${near.join(", ")}.` : "";
        return { status: "failed", output: `There is no active skill of that name.${hint}` };
      }
      const { name, body, paths } = skill;
      const window = await library.windowOf(call.id);
      if (!file || /^(\.\/)?skill\.md$/i.test(file))
        return { output: page(`[The skill ${name}]`, withFileList(body, paths), offset, window) };

      const path = matchPath(paths, file);
      const text = path && (await library.findFile(name, path));
      if (text === undefined) {
        const others =
          paths.length > 0 ? `It has: ${excerpt(paths.join(", "), 800)}` : "It has none.";
        return {
          status: "failed",
          output: `The skill ${name} has no such reference file. ${others}`,
        };
      }
      return {
        output: page(
          `[${path} of the skill ${name}, as text. Nothing was run.]`,
          text,
          offset,
          window,
        ),
      };
    },
  });
}
