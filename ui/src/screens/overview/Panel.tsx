import { type ReactNode, useState } from "react";
import { showList } from "../../app/destinations";
import type { Sort } from "../../generated/types";

type Props<Value> = { title: string; aside?: ReactNode; value: Value; children: (value: Value) => ReactNode };

/** A card that keeps its `value` while the pointer is over it, so that no row moves under a click. */
export function Panel<Value>({ title, aside, value, children }: Props<Value>) {
  const [held, setHeld] = useState<{ value: Value } | null>(null);
  return (
    <section
      className="card panel section"
      aria-label={title}
      onPointerEnter={() => setHeld(Array.isArray(value) && value.length === 0 ? null : { value })}
      onPointerLeave={() => setHeld(null)}
      onClick={() => setHeld(null)}
      onKeyDown={() => setHeld(null)}
    >
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children(held ? held.value : value)}
    </section>
  );
}

type OpensProps = { query: string; sort?: Sort; className?: string; label?: string; children: ReactNode };

/** A figure that opens the list behind it. */
export function Opens({ query, sort, className = "figure", label, children }: OpensProps) {
  return (
    <button type="button" className={className} title={label} onClick={() => showList({ query: query.trim(), sort })}>
      {children}
    </button>
  );
}
