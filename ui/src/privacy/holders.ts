import { go } from "../app/navigation";

/** Lists the executions that hold the value with this fingerprint. */
export const listHolders = (fingerprint: string) =>
  go({ screen: "executions", query: `fingerprint:${fingerprint}`, execution: null, step: null });

/** The fingerprint, if the query lists all that hold one value and nothing else. */
export const heldValue = (query: string) => /^fingerprint:([0-9a-f]{32})$/i.exec(query.trim())?.[1] ?? null;
