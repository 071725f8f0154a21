/** A simple command's words, unquoted. A word is null when only running the line would tell. */
export type Words = (string | null)[];

/** What a bash command line would run. */
export type ShellLine = {
  /** Every simple command, in substitutions and loops too. */
  commands: Words[];
  /** Commands that may be run from inside another's arguments, as in `bash -c 'rm x'`. */
  embedded: Words[];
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
  systemd-run taskset tcsh time timeout tmux trap typeset unset unshare wait watch xargs zsh`.split(
    /\s+/,
  ),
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

/**
 * Whether an allow rule vouches for this command. It must begin with the very words, so `./df` is
 * not `df`; and one that launches something else must be spelled out in full.
 */
export function vouchesFor({ command = [], exact }: Pattern, words: Words): boolean {
  const whole = words.length === command.length;
  if (launches(words) ? !whole || command.length < 2 : exact && !whole) return false;
  return command.every((word, index) => word === words[index]);
}

/**
 * Whether an ask or deny rule catches this command: also behind a path, a launcher such as `sudo`,
 * or options, as in `kubectl -n prod delete`. With `guessing`, an unknown word may be anything.
 */
export function catches(
  { command = [], exact }: Pattern,
  words: Words,
  guessing: boolean,
): boolean {
  const [program = "", ...wanted] = command;
  const lastStart = launches(words) ? words.length - 1 : 0;
  // Each state is how many wanted words were seen, and whether options have come since.
  let states: { seen: number; skipping: boolean }[] = [];
  for (const [index, word] of words.entries()) {
    if (word === null && guessing && (index <= lastStart || states.length > 0)) return true;
    const next = new Map<string, { seen: number; skipping: boolean }>();
    const reach = (seen: number, skipping: boolean): void =>
      void next.set(`${seen} ${skipping}`, { seen, skipping });
    if (word !== null && index <= lastStart && programName(word) === programName(program))
      reach(0, false);
    for (const { seen, skipping } of states) {
      if (word === wanted[seen]) reach(seen + 1, false);
      if (!exact && (skipping || word === null || /^[-+]/.test(word))) reach(seen, true);
    }
    states = [...next.values()];
    if ((!exact || index === words.length - 1) && states.some(({ seen }) => seen === wanted.length))
      return true;
  }
  return false;
}
