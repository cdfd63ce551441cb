import type { ReactNode } from "react";
import { Notice } from "../components/States";
import type { Removal } from "../generated/types";
import { sentence } from "../lib/format";

export function RemovalResult({ removal: { unfinished }, children }: { removal: Removal; children: ReactNode }) {
  return (
    <Notice tone={unfinished === null ? "ok" : "warning"} role="status">
      <b>{children}</b>
      {unfinished !== null && (
        <p>Watchdesk's files may still hold remnants, and it keeps trying to clear them. {sentence(unfinished)}</p>
      )}
    </Notice>
  );
}
