import { Unlink } from "lucide-react";
import type { Detached } from "../../generated/types";
import { count } from "../../lib/format";

const INDENT = 14;
/** Deeper rows give their depth as a number, to leave room for the name. */
const DEEPEST_INDENT = 10;

export const Guides = ({ depth }: { depth: number }) => (
  <span className="guides" style={{ width: Math.min(depth, DEEPEST_INDENT) * INDENT }} />
);

export const DeepMark = ({ depth }: { depth: number }) =>
  depth > DEEPEST_INDENT && (
    <span className="tab-count" title="Depth">
      {count(depth)}
    </span>
  );

export function DetachedBadge({ detached, of }: { detached: Detached | null; of: "step" | "run" }) {
  if (!detached) return null;
  const [label, help] = {
    orphan: ["Orphan", `Its parent ${of} is not here.`],
    cycle: ["Cycle", "Its chain of parents leads back to itself."],
  }[detached];
  return (
    <span className="badge" title={help}>
      <Unlink />
      {label}
    </span>
  );
}
