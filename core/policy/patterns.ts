/** `*` stands for any text. Matching takes linear time, whatever the pattern. */
export function matchesPattern(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

export function matchesTool(rule: { tool: string }, tool: string): boolean {
  return matchesPattern(rule.tool.toLowerCase(), tool.toLowerCase());
}
