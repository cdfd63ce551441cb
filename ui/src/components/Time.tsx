import { useClock } from "../app/context";
import { ago } from "../lib/format";
import { useNow } from "../lib/hooks";

/** A moment with its zone. */
export function Time({ at }: { at: string }) {
  return <time dateTime={at}>{useClock().full(at)}</time>;
}

export function Ago({ at }: { at: string }) {
  const now = useNow();
  return (
    <time dateTime={at} title={useClock().full(at)}>
      {ago(now - Date.parse(at))}
    </time>
  );
}
