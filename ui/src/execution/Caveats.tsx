import { ClockAlert, FileWarning } from "lucide-react";
import { Notice } from "../components/States";
import type { Diagnostic, Summary } from "../generated/types";

/** Whether `Caveats` says this already. */
export const isCaveat = ({ code }: Diagnostic, summary: Summary) =>
  (code === "damaged" && summary.damaged) || (code === "clock_ahead" && summary.from_future);

/** Why what is shown of a run may mislead. It stays in sight on every tab. */
export function Caveats({ summary }: { summary: Summary }) {
  return (
    <>
      {summary.damaged && (
        <section className="outcome" aria-label="Damage">
          <Notice tone="error" icon={FileWarning}>
            <b>This run is damaged, and only a part is shown.</b> Send, import or sync it again to mend it.
          </Notice>
        </section>
      )}
      {summary.from_future && (
        <section className="outcome" aria-label="The sender's clock">
          <Notice tone="warning" icon={ClockAlert}>
            <b>The sender's clock is ahead.</b> This run is listed by the time that it arrived.
          </Notice>
        </section>
      )}
    </>
  );
}
