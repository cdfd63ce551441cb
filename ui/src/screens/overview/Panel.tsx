import { type ReactNode, useState } from "react";
import { listPlace, showList } from "../../app/destinations";
import { Link } from "../../components/Link";
import type { Sort } from "../../generated/types";

/** Runs leave a period as time passes, without any change to tell of it. */
export const AGEING_MS = 60_000;

type Props<Value> = {
  title: string;
  wide?: boolean;
  /** A value is kept only while this stays the same. */
  subject?: string;
  aside?: ReactNode;
  value: Value;
  children: (value: Value) => ReactNode;
};

/** A card that keeps its `value` while the pointer is over it, so that no row moves under a click. */
export function Panel<Value>({ title, wide, subject, aside, value, children }: Props<Value>) {
  const [held, setHeld] = useState<{ value: Value; subject: string | undefined } | null>(null);
  return (
    <section
      className={`card panel section ${wide ? "wide" : ""}`}
      aria-label={title}
      onPointerEnter={() =>
        setHeld(value === undefined || (Array.isArray(value) && value.length === 0) ? null : { value, subject })
      }
      onPointerLeave={() => setHeld(null)}
      onClick={() => setHeld(null)}
      onKeyDown={() => setHeld(null)}
    >
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children(held && held.subject === subject ? held.value : value)}
    </section>
  );
}

type OpensProps = { query: string; sort?: Sort; className?: string; label?: string; children: ReactNode };

/** A figure that opens the list behind it. */
export function Opens({ query, sort, className = "figure", label, children }: OpensProps) {
  const list = { query: query.trim(), sort };
  return (
    <Link className={className} title={label} to={listPlace(list)} follow={() => showList(list)}>
      {children}
    </Link>
  );
}
