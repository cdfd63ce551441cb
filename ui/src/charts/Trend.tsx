import "./charts.css";

type Props = { counts: number[]; label: string; tone?: "error" | "warning" };

/** The shape of some counts over time, as small as a word. */
export function Trend({ counts, label, tone }: Props) {
  const most = Math.max(1, ...counts);
  const bar = (count: number, at: number) => (count > 0 ? `M${at} 1h.8v-${Math.max(0.1, count / most)}h-.8z` : "");
  return (
    <svg
      className="trend"
      role="img"
      aria-label={label}
      data-tone={tone}
      viewBox={`0 0 ${counts.length} 1`}
      preserveAspectRatio="none"
    >
      <path d={counts.map(bar).join("")} />
    </svg>
  );
}
