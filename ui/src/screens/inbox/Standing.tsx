import { Timer } from "lucide-react";
import { useEffect, useState } from "react";
import { useClock } from "../../app/context";
import type { RequestRow } from "../../generated/types";
import { duration } from "../../lib/format";
import { standingOf } from "./words";

const URGENT_MS = 60_000;

export function StandingBadge({ row, iconOnly = false }: { row: RequestRow; iconOnly?: boolean }) {
  const { label, icon: Icon, status } = standingOf(row);
  return (
    <span className="status" data-status={status} title={iconOnly ? label : undefined}>
      <Icon role="img" aria-hidden={!iconOnly} aria-label={label} />
      {!iconOnly && label}
    </span>
  );
}

function Ticking({ until }: { until: string }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const left = Date.parse(until) - now;
  const seconds = Math.ceil(left / 1000);
  return (
    <span
      className="countdown number"
      role="timer"
      data-tone={left <= URGENT_MS ? "error" : undefined}
      title={`Expires ${useClock().full(until)}`}
    >
      <Timer />
      {left <= 0 ? "Time is up" : `${seconds < 60 ? `${seconds}s` : duration(seconds * 1000)} left`}
    </span>
  );
}

/** The time left, for an open request that has a deadline. */
export function Countdown({ row }: { row: RequestRow }) {
  return row.state === "open" && row.expires_at !== null && <Ticking until={row.expires_at} />;
}
