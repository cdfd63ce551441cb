import { Timer } from "lucide-react";
import { useEffect, useState } from "react";
import { useClock } from "../app/context";
import type { RequestRow } from "../generated/types";
import { ago, duration } from "../lib/format";
import { useNow } from "../lib/hooks";
import { statusOf } from "./words";

const URGENT_MS = 60_000;

export function RequestStatusBadge({ row, iconOnly = false }: { row: RequestRow; iconOnly?: boolean }) {
  const { label, icon: Icon, status } = statusOf(row);
  return (
    <span className="status" data-status={status} title={iconOnly ? label : undefined}>
      <Icon role="img" aria-hidden={!iconOnly} aria-label={label} />
      {!iconOnly && label}
    </span>
  );
}

/** Short enough for a row, such as "3h ago". */
export function Age({ at }: { at: string }) {
  const now = useNow();
  return (
    <time dateTime={at} title={useClock().full(at)}>
      {ago(now - Date.parse(at)).replace(/(\d) (\w)\w+/, "$1$2")}
    </time>
  );
}

function Ticking({ until, atMost }: { until: string; atMost: boolean }) {
  const [now, setNow] = useState(Date.now);
  const left = Date.parse(until) - now;
  useEffect(() => {
    // On the deadline's own second, so that the row and the card agree.
    const timer = left > 0 ? setTimeout(() => setNow(Date.now()), (left % 1000) + 1) : undefined;
    return () => clearTimeout(timer);
  }, [left]);
  const seconds = Math.ceil(left / 1000);
  const time = seconds < 60 ? `${seconds}s` : duration(seconds * 1000);
  return (
    <span
      className="countdown number"
      role="timer"
      data-tone={left <= URGENT_MS ? "error" : undefined}
      title={`Expires ${useClock().full(until)}${atMost ? " at the latest" : ""}`}
    >
      <Timer />
      {left <= 0 ? "Time is up" : atMost ? `at most ${time}` : `${time} left`}
    </span>
  );
}

/** The time left, for an open request that has a deadline. */
export function Countdown({ row }: { row: RequestRow }) {
  return row.state === "open" && row.expires_at !== null && <Ticking until={row.expires_at} atMost={row.at_most} />;
}
