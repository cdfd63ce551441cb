import { type ReactNode, useState } from "react";
import { count } from "../lib/format";

/** The start of a long list, and a button for more while there is more. */
export function useShowMore<Item>(items: Item[], atFirst: number): [shown: Item[], more: ReactNode] {
  const [shown, setShown] = useState(atFirst);
  const more = items.length > shown && (
    <button type="button" className="link show-all" onClick={() => setShown(Math.max(100, shown * 5))}>
      Show more ({count(items.length - shown)} left)
    </button>
  );
  return [items.slice(0, shown), more];
}
