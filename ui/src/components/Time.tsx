import { useClock } from "../app/context";
import { ago } from "../lib/format";
import { useNow } from "../lib/hooks";

/** A moment with its zone. */
export function Time({ at }: { at: string }) {
  return <time dateTime={at}>{useClock().full(at)}</time>;
}

/** `short` is for a row, such as "3h ago". */
export function Ago({ at, short }: { at: string; short?: boolean }) {
  const text = ago(useNow() - Date.parse(at));
  return (
    <time dateTime={at} title={useClock().full(at)}>
      {short ? text.replace(/(\d) (\w)\w+/, "$1$2") : text}
    </time>
  );
}
