import { execa } from "execa";

/** The ids of live processes whose whole command line is these words. */
export async function processesWith(...words: string[]): Promise<string[]> {
  const { stdout } = await execa("pgrep", ["-fx", words.join(" ")], { reject: false });
  return stdout.split("\n").filter(Boolean);
}
