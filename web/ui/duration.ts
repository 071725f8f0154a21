const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
] as const;

/** 340 ms, 4.2 s, 3 min 20 s, 2 d 4 h */
export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  let rest = Math.round(ms / 1000);
  const largest = UNITS.findIndex(([, seconds]) => rest >= seconds);
  return UNITS.slice(largest, largest + 2)
    .flatMap(([unit, seconds]) => {
      const count = Math.floor(rest / seconds);
      rest %= seconds;
      return count > 0 ? `${count} ${unit}` : [];
    })
    .join(" ");
}
