/**
 * Each script finds the command that the typed words lead to, and offers the words that can follow
 * it. Where there are none, the shell offers files. Completing starts no program.
 */
import type { Command } from "commander";
import { stdout } from "../terminal/screen.ts";

export type Shell = "bash" | "zsh" | "fish" | "powershell";

type Word = { word: string; about: string };
/** `path` is a command, as in `rove auth set`, or an option that takes a value, as in `rove usage --by`. */
type Place = { path: string; words: Word[] };

export async function printCompletion(program: Command, shell: Shell): Promise<void> {
  await stdout.data(`${SCRIPTS[shell](placesOf(program, program.name())).trim()}\n`);
}

function placesOf(command: Command, path: string): Place[] {
  const help = command.createHelp();
  const options = help.visibleOptions(command);
  const commands = help.visibleCommands(command);
  const choices = (of: { argChoices?: string[] }): Word[] =>
    (of.argChoices ?? []).map((word) => ({ word, about: word }));
  const words = [
    ...commands.map((each) => ({ word: each.name(), about: each.description() })),
    ...command.registeredArguments.flatMap(choices),
    ...options.flatMap(({ long, description }) =>
      long ? [{ word: long, about: description }] : [],
    ),
  ];
  const values = options
    .filter(({ required }) => required)
    .flatMap((option) =>
      [option.long, option.short].flatMap((flag) =>
        flag ? [{ path: `${path} ${flag}`, words: choices(option) }] : [],
      ),
    );
  const below = commands.flatMap((each) => placesOf(each, `${path} ${each.name()}`));
  return [{ path, words }, ...values, ...below];
}

const posix = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
const fish = (text: string): string => `'${text.replace(/[\\']/g, "\\$&")}'`;
const powershell = (text: string): string => `'${text.replace(/['‘’]/g, "$&$&")}'`;

function each(places: Place[], line: (place: Place) => string): string {
  return places.map(line).join("\n");
}

const SCRIPTS: Record<Shell, (places: Place[]) => string> = {
  bash: (places) => `
_rove_words() {
  case "$1" in
${each(places, ({ path, words }) => `    ${posix(path)}) words=${posix(words.map(({ word }) => word).join(" "))} ;;`)}
    *) return 1 ;;
  esac
}
_rove() {
  local place=rove words word current="\${COMP_WORDS[COMP_CWORD]}"
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $place == *" -"* ]]; then [[ $word == = ]] || place="\${place% -*}"
    elif _rove_words "$place $word"; then place="$place $word"
    fi
  done
  _rove_words "$place"
  COMPREPLY=()
  for word in $words; do
    [[ $word == "$current"* && ( $word != -* || $current == -* ) ]] && COMPREPLY+=("$word")
  done
  return 0
}
complete -o default -F _rove rove`,

  zsh: (places) => `
_rove_words() {
  case "$1" in
${each(places, ({ path, words }) => `    ${posix(path)}) found=(${words.map(({ word, about }) => posix(`${word}:${about}`)).join(" ")}) ;;`)}
    *) return 1 ;;
  esac
}
_rove() {
  local place=rove word
  local -a found
  for word in "\${(@)words[2,CURRENT-1]}"; do
    if [[ $place == *" -"* ]]; then place="\${place% -*}"
    elif _rove_words "$place $word"; then place="$place $word"
    fi
  done
  _rove_words "$place"
  [[ $PREFIX == -* ]] || found=(\${found:#-*})
  _describe rove found || _files
}
compdef _rove rove`,

  fish: (places) => `
function __rove_words
    switch $argv[1]
${each(places, ({ path, words }) => `        case ${fish(path)}\n            printf '%s\\t%s\\n' ${words.flatMap(({ word, about }) => [fish(word), fish(about)]).join(" ")}`)}
        case '*'
            return 1
    end
end
function __rove
    set -l place rove
    for word in (commandline -opc)[2..-1]
        if string match -q -- '* -*' $place
            set place (string replace -r -- ' -.*' '' $place)
        else if __rove_words "$place $word" >/dev/null
            set place "$place $word"
        end
    end
    set -l start '\\w'
    string match -q -- '-*' (commandline -ct); and set start -
    __rove_words $place | string match -er -- "^$start"; or __fish_complete_path (commandline -ct)
end
complete -c rove -f -a '(__rove)'`,

  powershell: (places) => `
Register-ArgumentCompleter -Native -CommandName rove -ScriptBlock {
  param($current, $line, $cursor)
  $places = @{
${each(places, ({ path, words }) => `    ${powershell(path)} = [ordered]@{ ${words.map(({ word, about }) => `${powershell(word)} = ${powershell(about || word)}`).join("; ")} }`)}
  }
  $place = 'rove'
  foreach ($word in $line.CommandElements | Select-Object -Skip 1) {
    if ($word.Extent.EndOffset -ge $cursor) { break }
    if ($place.Contains(' -')) { $place = $place -replace ' -.*' }
    elseif ($places.ContainsKey("$place $word")) { $place = "$place $word" }
  }
  foreach ($each in $places[$place].GetEnumerator()) {
    if ($each.Key.StartsWith($current) -and ($current -or -not $each.Key.StartsWith('-'))) {
      [System.Management.Automation.CompletionResult]::new($each.Key, $each.Key, 'ParameterValue', $each.Value)
    }
  }
}`,
};
