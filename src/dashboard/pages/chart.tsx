import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Panel } from "../components.js";
import { UNKNOWN } from "../format.js";

const [WIDTH, HEIGHT] = [560, 190];
const [LEFT, TOP, BOTTOM] = [52, 10, 24];

interface Props {
  title: string;
  kind: "bars" | "line";
  tone: string;
  /** Null is a day with nothing to measure. */
  points: { day: string; value: number | null }[];
  format(this: void, value: number): string;
  /** The axis ends at a round number of these. */
  unit?: number;
}

/** The same figures are in a table on the page, for the keyboard and for screen readers. */
export function Chart({ title, kind, tone, points, format, unit = 1 }: Props): JSX.Element {
  const [hovered, setHovered] = useState<Props["points"][number] | null>(null);
  const top = unit * roundUp(Math.max(0, ...points.map(({ value }) => value ?? 0)) / unit);
  const slot = (WIDTH - LEFT) / points.length;
  const bar = slot * 0.7;
  const x = (index: number): number => LEFT + (index + 0.5) * slot;
  const y = (value: number): number => TOP + (1 - value / top) * (HEIGHT - TOP - BOTTOM);
  const known = points.flatMap(({ value }, index) => (value === null ? [] : [{ x: x(index), y: y(value) }]));
  const labelEvery = Math.ceil(points.length / 6);
  const note = hovered
    ? `${dayLabel(hovered.day)}: ${hovered.value === null ? UNKNOWN : format(hovered.value)}`
    : "";

  return (
    <Panel title={title} note={note}>
      <svg
        class="chart"
        data-tone={tone}
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        role="img"
        aria-label={`${title}, by day`}
        onMouseLeave={() => setHovered(null)}
      >
        {[0, top / 2, top].map((value) => (
          <g key={value}>
            <line x1={LEFT} x2={WIDTH} y1={y(value)} y2={y(value)} />
            <text x={LEFT - 8} y={y(value) + 4} text-anchor="end">
              {format(value)}
            </text>
          </g>
        ))}
        {kind === "line" && <polyline points={known.map((point) => `${point.x},${point.y}`).join(" ")} />}
        {known.map(({ x: cx, y: cy }) =>
          kind === "line" ? (
            <circle key={cx} class="mark" cx={cx} cy={cy} r={Math.min(3, slot / 3)} />
          ) : (
            <rect key={cx} class="mark" x={cx - bar / 2} y={cy} width={bar} height={y(0) - cy} rx={2} />
          ),
        )}
        {points.map((point, index) => (
          <g key={point.day} onMouseEnter={() => setHovered(point)}>
            <rect class="slot" x={x(index) - slot / 2} y={0} width={slot} height={y(0)} />
            {index % labelEvery === Math.floor(labelEvery / 2) && (
              <text x={x(index)} y={HEIGHT - 6} text-anchor="middle">
                {dayLabel(point.day)}
              </text>
            )}
          </g>
        ))}
      </svg>
    </Panel>
  );
}

/** Rounds up to a number whose half is round too, for the middle gridline. */
function roundUp(value: number): number {
  if (value <= 1) return 1;
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * ([1, 2, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10);
}

function dayLabel(day: string): string {
  return new Date(day).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
}
