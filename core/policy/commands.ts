/** A simple command's words, unquoted. A word is null when only running the line would tell. */
export type Words = (string | null)[];

/** What a bash command line would run. */
export type ShellLine = {
  /** Every simple command, in substitutions and loops too. */
  commands: Words[];
  /** Further commands that it might run, from quoted text or from where tree-sitter is blind. */
  suspected: Words[];
  /** It reads or writes a file through a redirection. */
  redirects: boolean;
  /** Why the line could do more than `commands` says, as the end of a sentence. */
  doubt?: string;
};

/** Programs and builtins that run code from their arguments or input, or change what later words run. */
const LAUNCHERS = new Set(
  `. alias at awk bash batch bind builtin busybox bwrap chroot chrt command compgen complete coproc csh dash
  declare doas enable env eval exec export fakeroot fc fish flock gawk getopts hash ionice jobs ksh let local
  ltrace lua mapfile mawk nice node nohup nsenter parallel perl php pkexec prlimit python read readarray
  readonly ruby runuser screen script set setarch setpriv setsid sg sh shopt source ssh stdbuf strace su sudo
  systemd-run taskset tcsh time timeout tmux trap typeset unset unshare wait watch xargs zsh
  ash catchsegv chronic expect firejail gdb i386 linux32 linux64 mksh numactl perf proot rbash rlwrap
  start-stop-daemon torsocks unbuffer valgrind x86_64`.split(/\s+/),
);

/** These launch only when an argument says so: `printf -v` and `test -v` evaluate what they are given. */
const LAUNCHING_ARGUMENTS = new Map([
  ["find", /^-(exec|ok)/],
  ["printf", /^-v|%[^%a-zA-Z]*[hjlLtz]*n/],
  ["test", /^-[vR]$/],
  ["[", /^-[vR]$/],
]);

/** The program's name without its folder. Case is ignored, as some file systems do. */
export function programName(word: string): string {
  return word.slice(word.lastIndexOf("/") + 1).toLowerCase();
}

export function launches([program, ...rest]: Words): boolean {
  const name = programName(program ?? "");
  const trigger = LAUNCHING_ARGUMENTS.get(name);
  if (trigger) return rest.some((word) => word === null || trigger.test(word));
  return LAUNCHERS.has(name.replace(/(?<=^(python|perl|ruby|php|lua))[\d.]+$/, ""));
}

type Pattern = { command?: string[]; exact?: boolean };

/** A command with what every rule would otherwise work out again. */
export type Command = {
  words: Words;
  launches: boolean;
  /** Where each program that it may run stands: the first word, or any word behind a launcher. */
  starts: Map<string | null, number[]>;
  /** The last place of each word. */
  places: Map<string | null, number>;
};

export function toCommand(given: Words): Command {
  const launching = launches(given);
  const starts: Command["starts"] = new Map();
  for (const [index, word] of (launching ? given : given.slice(0, 1)).entries()) {
    const name = word === null ? null : programName(word);
    const found = starts.get(name);
    if (found) found.push(index);
    else starts.set(name, [index]);
  }
  // These add arguments from their input.
  const words =
    launching && (starts.has("xargs") || starts.has("parallel")) ? [...given, null] : given;
  return {
    words,
    launches: launching,
    starts,
    places: new Map(words.map((word, index) => [word, index])),
  };
}

/**
 * Whether a rule vouches for this command. It must begin with the very words, so `./df` is not
 * `df`; and one that launches something else must be spelled out in full.
 */
export function vouchesFor(
  { command = [], exact }: Pattern,
  { words, launches }: Command,
): boolean {
  const whole = words.length === command.length;
  if (launches ? !whole || command.length < 2 : exact && !whole) return false;
  return command.every((word, index) => word === words[index]);
}

const isOption = (word: string | null | undefined): boolean =>
  word === null || /^[-+]/.test(word ?? "");

/**
 * Whether an ask or deny rule catches this command: also behind a path or a launcher such as `sudo`,
 * past options as in `kubectl -n prod delete`, and with its own options anywhere, as in
 * `git push origin --force`. With `guessing`, a word that is not known may be anything.
 */
export function catches(
  { command = [], exact }: Pattern,
  { words, starts, places }: Command,
  guessing: boolean,
): boolean {
  if (guessing && starts.has(null)) return true;
  const candidates = starts.get(programName(command[0] ?? ""));
  if (!candidates) return false;
  const rest = command.slice(1);
  const fits = (word: string | null | undefined, wanted: string | undefined): boolean =>
    word === wanted || (guessing && word === null);
  const follows = (wanted: string, start: number): boolean =>
    (places.get(wanted) ?? -1) > start || (guessing && (places.get(null) ?? -1) > start);
  const ordered = rest.filter((word) => !isOption(word));
  // A search to the end that failed from an earlier start would fail from a later one too.
  const failed = new Set<number>();

  return candidates.some((start) => {
    if (!rest.every((wanted) => follows(wanted, start))) return false;
    if (exact)
      return (
        words.length - start === command.length &&
        rest.every((wanted, index) => fits(words[start + 1 + index], wanted))
      );
    let [at, seen] = [start + 1, 0];
    while (seen < ordered.length && words[at] === ordered[seen]) [at, seen] = [at + 1, seen + 1];
    if (seen === ordered.length) return true;
    if (!isOption(words[at]) || failed.has(seen)) return false;
    failed.add(seen);
    for (; at < words.length && seen < ordered.length; at++) {
      if (guessing && words[at] === null) return true;
      if (words[at] === ordered[seen]) seen++;
    }
    return seen === ordered.length;
  });
}
