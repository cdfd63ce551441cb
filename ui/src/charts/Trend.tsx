import "./charts.css";

type Props = { counts: number[]; label: string; outcome: "failed" | "degraded" };

/** The scale reaches this at least, so that a stray run does not look like a peak. */
const LOWEST_TOP = 4;

/** The shape of some counts over time, as small as a word. */
export function Trend({ counts, label, outcome }: Props) {
  const most = Math.max(LOWEST_TOP, ...counts);
  const bar = (count: number, at: number) => (count > 0 ? `M${at} 1h.8v-${Math.max(0.1, count / most)}h-.8z` : "");
  return (
    <svg
      className="trend"
      role="img"
      aria-label={label}
      data-status={outcome}
      viewBox={`0 0 ${counts.length} 1`}
      preserveAspectRatio="none"
    >
      <path d={counts.map(bar).join("")} />
    </svg>
  );
}
