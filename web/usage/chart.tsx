import {
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
  useCallback,
  useState,
} from "react";
import { plural } from "../../core/text.ts";
import { compact, exact } from "../ui/numbers.ts";
import { axisTicks, type Day, describeCost, MEASURES, type Measure, spentOf } from "./figures.ts";
import { longDay, shortDay } from "./period.ts";

const HEIGHT = 220;
const TOP = 14;
const BOTTOM = HEIGHT - 26;
const LEFT = 52;
const LABEL_WIDTH = 64;
const DETAILS_WIDTH = 152;

const AXIS_DOLLARS = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  notation: "compact",
  maximumSignificantDigits: 3,
});

function tickLabel(value: number, measure: Measure, step: number): string {
  if (measure === "tokens") return compact(value);
  return step < 1 ? `$${value.toFixed(step < 0.01 ? 3 : 2)}` : AXIS_DOLLARS.format(value);
}

function detailsOf(day: Day): string[] {
  if (day.requests === 0) return ["No use"];
  return [
    describeCost(day),
    plural(spentOf(day).tokens, "token"),
    plural(day.requests, "request"),
    day.unpriced > 0 ? `${exact(day.unpriced)} unpriced` : "",
    day.estimated > 0 ? `${exact(day.estimated)} estimated` : "",
  ].filter(Boolean);
}

/** One bar a day. It is one tab stop, and a slider to a screen reader: the arrows go from day to day. */
export function Chart({ days, measure }: { days: Day[]; measure: Measure }): ReactNode {
  const [width, setWidth] = useState(0);
  const [active, setActive] = useState<number>();
  const observe = useCallback((element: HTMLDivElement) => {
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const last = days.length - 1;
  const within = (index: number): number => Math.max(0, Math.min(last, index));
  const index = within(active ?? last);
  const day = days[index];
  if (!day) return null;

  const highest = Math.max(...days.map((each) => spentOf(each)[measure]));
  const ticks = axisTicks(highest, measure === "cost" ? 0.001 : 1);
  const [, step = 1] = ticks;
  const slot = Math.max(0, width - LEFT) / days.length;
  const bar = Math.min(slot * 0.7, 40);
  const x = (at: number): number => LEFT + slot * (at + 0.5);
  const y = (value: number): number => BOTTOM - ((BOTTOM - TOP) * value) / Math.max(...ticks);
  const labelEvery = [1, 2, 7, 14, 28, 56].find((gap) => gap * slot >= LABEL_WIDTH) ?? 112;
  const beside = x(index) > width / 2 ? -DETAILS_WIDTH - bar / 2 - 8 : bar / 2 + 8;

  function point({ clientX, currentTarget }: PointerEvent): void {
    setActive(
      within(Math.floor((clientX - currentTarget.getBoundingClientRect().left - LEFT) / slot)),
    );
  }

  function press(event: KeyboardEvent): void {
    if (event.key === "Escape") setActive(undefined);
    const moves: Record<string, number> = {
      ArrowLeft: index - 1,
      ArrowDown: index - 1,
      ArrowRight: index + 1,
      ArrowUp: index + 1,
      PageDown: index - 7,
      PageUp: index + 7,
      Home: 0,
      End: last,
    };
    const to = moves[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    setActive(within(to));
  }

  return (
    <div
      ref={observe}
      role="slider"
      tabIndex={0}
      aria-label={`${MEASURES[measure]} per day`}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={index}
      aria-valuetext={`${longDay(day.key)}: ${detailsOf(day).join(", ")}`}
      onKeyDown={press}
      onFocus={() => setActive(index)}
      onBlur={() => setActive(undefined)}
      onPointerDown={point}
      onPointerMove={point}
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && setActive(undefined)}
      className="relative touch-pan-y select-none rounded-md"
    >
      <svg
        aria-hidden="true"
        width="100%"
        height={HEIGHT}
        className="fill-muted text-[11px] tabular-nums"
      >
        {active !== undefined && (
          <rect
            x={x(index) - slot / 2}
            y={TOP}
            width={slot}
            height={BOTTOM - TOP}
            className="fill-hover"
          />
        )}
        {(highest > 0 ? ticks : [0]).map((tick) => (
          <g key={tick}>
            <line
              x1={LEFT}
              x2="100%"
              y1={y(tick)}
              y2={y(tick)}
              shapeRendering="crispEdges"
              className={tick === 0 ? "stroke-edge" : "stroke-line"}
            />
            {highest > 0 && (
              <text x={LEFT - 8} y={y(tick) + 4} textAnchor="end">
                {tickLabel(tick, measure, step)}
              </text>
            )}
          </g>
        ))}
        {days.map((each, at) => {
          const value = spentOf(each)[measure];
          // However small, a day's use differs from none.
          const height = value > 0 ? Math.max(2, BOTTOM - y(value)) : 0;
          return (
            <g key={each.key}>
              <rect
                x={x(at) - bar / 2}
                y={BOTTOM - height}
                width={bar}
                height={height}
                rx={Math.min(2, bar / 4)}
                className="fill-brand"
              />
              {measure === "cost" && each.unpriced > 0 && (
                <circle
                  cx={x(at)}
                  cy={BOTTOM - height - 6}
                  r={Math.min(2.5, Math.max(1, slot / 3))}
                  className="fill-warn"
                />
              )}
              {at % labelEvery === 0 && x(at) + 18 < width && (
                <text x={x(at)} y={HEIGHT - 8} textAnchor="middle">
                  {shortDay(each.key)}
                </text>
              )}
            </g>
          );
        })}
      </svg>
      {active !== undefined && (
        <div
          style={{
            width: DETAILS_WIDTH,
            left: Math.max(0, Math.min(width - DETAILS_WIDTH, x(index) + beside)),
          }}
          className="pointer-events-none absolute top-3 rounded-lg border bg-card px-3 py-2 text-[13px] text-muted tabular-nums shadow-card"
        >
          <p className="font-medium text-ink">{longDay(day.key)}</p>
          {detailsOf(day).map((line) => (
            <p key={line}>{line}</p>
          ))}
        </div>
      )}
    </div>
  );
}
