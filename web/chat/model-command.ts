/** The name after `/model`, which may be empty. Undefined if the text is an ordinary message. */
export function readModelCommand(text: string): string | undefined {
  return /^\s*\/model(\s|$)/i.test(text) ? text.trim().slice("/model".length).trim() : undefined;
}

/** Letter case matters only where it tells two profiles apart. */
export function matchName(typed: string, names: string[]): string | undefined {
  if (names.includes(typed)) return typed;
  const alike = names.filter((name) => name.toLowerCase() === typed.toLowerCase());
  return alike.length === 1 ? alike[0] : undefined;
}
