import { TriangleAlert } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import type { ClearReason, FieldUse, KindUse, Recipient } from "../../generated/types";
import { count, plural } from "../../lib/format";

const REASONS: Record<ClearReason, string> = {
  detector_off: "its detector is off",
  allowed: "on the allow-list",
  stored_earlier: "stored before its rule",
};

export const kindName = (kind: string) => (kind === "value" ? "other values" : kind.replaceAll("_", " "));

export function InClear({ children }: { children: ReactNode }) {
  return (
    <span className="in-clear" data-tone="warning">
      <TriangleAlert />
      {children}
    </span>
  );
}

export const reasonsOf = ({ reasons }: KindUse) => reasons.map((reason) => REASONS[reason]).join(", ");

export function Counts({ of }: { of: KindUse }) {
  return (
    <>
      <td className="number">{count(of.runs)}</td>
      <td className="number">{count(of.masked)}</td>
      <td className="number" title={reasonsOf(of) || undefined}>
        {of.in_clear > 0 ? <InClear>{count(of.in_clear)}</InClear> : <span className="muted">0</span>}
      </td>
    </>
  );
}

export function Providers({ providers, withRuns }: { providers: Recipient[]; withRuns?: boolean }) {
  if (providers.length === 0) return <span className="muted">None seen</span>;
  const name = ({ provider, runs }: Recipient) =>
    (provider ?? "Unnamed provider") + (withRuns ? ` (${plural(runs, "run")})` : "");
  return providers.map(name).join(", ");
}

export function FieldName({ row: { field, step, tool } }: { row: FieldUse }) {
  const of =
    step === null ? "the run" : step === "tool" ? `tool ${tool}` : step === "model" ? "a model call" : `${step} step`;
  return (
    <>
      <code>
        {field.split(/(?=\/)/).map((segment, at) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: segments repeat, and never move
          <Fragment key={at}>
            <wbr />
            {segment}
          </Fragment>
        ))}
      </code>{" "}
      <span className="muted small of-step">in {of}</span>
    </>
  );
}
