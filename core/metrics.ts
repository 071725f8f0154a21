/** Prometheus's text format. Label values come from Rove's own short lists, so none needs escaping. */

export type Labels = Record<string, string>;

/** A series' name with its labels, and its value. */
export type Sample = [series: string, value: number];

export type Metric = { name: string; type: "gauge" | "counter" | "histogram"; help: string };

export function series(name: string, labels: Labels = {}): string {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}="${value}"`);
  return pairs.length > 0 ? `${name}{${pairs.join(",")}}` : name;
}

const BOUNDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 900, 3600, Infinity];

/** What one duration adds to a histogram's series. Without one, the series at zero. */
export function observed(name: string, seconds?: number): Sample[] {
  const within = (bound: number): number => Number(seconds !== undefined && seconds <= bound);
  return [
    ...BOUNDS.map(
      (bound): Sample => [
        series(`${name}_bucket`, { le: bound === Infinity ? "+Inf" : String(bound) }),
        within(bound),
      ],
    ),
    [`${name}_sum`, seconds ?? 0],
    [`${name}_count`, within(Infinity)],
  ];
}

/** Of two samples of one series, the later counts, in the place of the earlier. */
export function renderMetrics(metrics: Metric[], samples: Sample[]): string {
  const values = [...new Map(samples)];
  return metrics
    .flatMap(({ name, type, help }) => {
      const own = new RegExp(`^${name}${type === "histogram" ? "_(bucket|sum|count)" : ""}({|$)`);
      const lines = values.filter(([each]) => own.test(each)).map((sample) => sample.join(" "));
      return [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`, ...lines];
    })
    .map((line) => `${line}\n`)
    .join("");
}
