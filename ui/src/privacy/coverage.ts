import type { Coverage } from "../generated/types";
import { count, plural } from "../lib/format";

/** How many executions a count reads unless all are asked for. */
export const NEWEST = 2000;

export const covered = ({ read, matching, damaged }: Coverage) =>
  (read < matching
    ? `the newest ${count(read)} of ${plural(matching, "execution")}`
    : `${read > 1 ? "all " : ""}${plural(read, "execution")}`) +
  (damaged > 0 ? `, ${count(damaged)} damaged and read only in part` : "");
