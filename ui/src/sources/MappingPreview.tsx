import "./preview.css";
import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleHelp, CircleX, type LucideIcon, RefreshCw } from "lucide-react";
import { useState } from "react";
import { Form } from "react-aria-components";
import { api } from "../backend";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Segments } from "../components/Segments";
import { Loading, Notice, Refusal } from "../components/States";
import type { Match, PreviewPart, PreviewRow, SourceDraft, Status } from "../generated/types";
import { count, plural } from "../lib/format";
import { Line, Marked } from "../text/Marked";
import { Problem } from "./Problem";

const MATCHES: Record<Match, [label: string, icon: LucideIcon, colour: Status]> = {
  matched: ["Matched", CircleCheck, "completed"],
  missing: ["No match", CircleX, "failed"],
  unknown_word: ["Unknown word", CircleHelp, "failed"],
};

const isAmiss = (row: PreviewRow) => row.state !== "matched";

function Row({ row }: { row: PreviewRow }) {
  const [label, Icon, colour] = MATCHES[row.state];
  return (
    <tr data-match={row.state}>
      <td className="muted">{row.line}</td>
      <td className="mono">{row.field.replace(/^[^.]+\./, "")}</td>
      <td className="mono">{row.pointer}</td>
      <td>
        <span className="status" data-status={colour}>
          <Icon />
          {label}
        </span>
      </td>
      <td>
        {row.value !== null && !isAmiss(row) && <Line text={row.value} />}
        {row.note && (
          <div className={isAmiss(row) ? undefined : "muted small"}>
            <Marked text={row.note} />
          </div>
        )}
      </td>
    </tr>
  );
}

function Part({ part, all }: { part: PreviewPart; all: boolean }) {
  const rows = all ? part.rows : part.rows.filter(isAmiss);
  return (
    <section className="stack" aria-label={part.title}>
      <div className="row">
        <h3 className="mono">{part.title}</h3>
        <span className="mono muted grow">{part.call}</span>
        {rows.length === 0 && part.rows.length > 0 && <span className="muted small">All matched</span>}
      </div>
      {part.problem && <Problem problem={part.problem} />}
      {rows.length > 0 && (
        <table className="table">
          <thead>
            <tr>
              <th>Line</th>
              <th>Name</th>
              <th>Looks for</th>
              <th>Result</th>
              <th>Found</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <Row key={`${row.line} ${row.field}`} row={row} />
            ))}
          </tbody>
        </table>
      )}
      {part.unread.length > 0 && (
        <details className="advanced" open={part.rows.some((row) => row.state === "missing")}>
          <summary>In the answer, but not in the mapping</summary>
          <ul className="unread">
            {part.unread.map(({ pointer, kind }) => (
              <li key={pointer}>
                <span className="mono">
                  <Marked text={pointer} />
                </span>{" "}
                <span className="muted">{kind}</span>
              </li>
            ))}
          </ul>
        </details>
      )}
    </section>
  );
}

function Parts({ parts }: { parts: PreviewPart[] }) {
  const [chosen, choose] = useState<"amiss" | "all" | null>(null);
  const rows = parts.flatMap((part) => part.rows);
  const amiss = rows.filter(isAmiss).length;
  const shown = amiss > 0 ? (chosen ?? "amiss") : "all";
  const failed = parts.some((part) => part.problem);
  return (
    <>
      {(amiss > 0 || (!failed && rows.length > 0)) && (
        <div className="row">
          <b className="grow" role="status">
            {amiss > 0 ? `${count(amiss)} of ${plural(rows.length, "rule")} did not match` : "Every rule matched"}
          </b>
          {amiss > 0 && (
            <Segments
              label="Rules shown"
              value={shown}
              options={[
                ["amiss", "Unmatched"],
                ["all", "All rules"],
              ]}
              onChange={choose}
            />
          )}
        </div>
      )}
      {parts.map((part, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two lists may have one title, and parts never move
        <Part key={at} part={part} all={shown === "all"} />
      ))}
      {!failed && !parts.some((part) => part.title === "[execution]") && (
        <Notice tone="warning">No run was listed, so its fields were not tried. Give a run's id above.</Notice>
      )}
    </>
  );
}

export function MappingPreview({ draft, onClose }: { draft: SourceDraft; onClose: () => void }) {
  const [run, setRun] = useState("");
  // The key leaves out the draft, which may hold a token.
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: ["mapping preview"],
    queryFn: () => api.previewSource(draft, run),
    gcTime: 0,
    retry: false,
  });
  return (
    <Dialog title="Mapping preview" onClose={onClose}>
      <div className="stack mapping-preview">
        <p className="muted">
          The source's real answers as your mapping reads them, masked. Nothing is stored, decided or started. Edit the
          file, then try again.
        </p>
        <Form
          onSubmit={(event) => {
            event.preventDefault();
            refetch();
          }}
        >
          <Field label="Run's id (optional)" placeholder="The first that is listed" value={run} onChange={setRun} />
          <Button type="submit" icon={RefreshCw} isPending={isFetching}>
            Try again
          </Button>
        </Form>
        {error ? <Refusal error={error} /> : data ? <Parts parts={data} /> : <Loading what="the source's answers" />}
      </div>
    </Dialog>
  );
}
