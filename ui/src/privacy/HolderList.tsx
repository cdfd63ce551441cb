import type { FoundRecord, Holders, Holding, RecordKind, Summary } from "../generated/types";
import { plural } from "../lib/format";
import { Marked } from "../text/Marked";

type Listed = Holding | "unread";

const MOST_SHOWN = 500;
const HOLDINGS: Record<Listed, string> = {
  chosen: "Chosen",
  masked: "Masked",
  in_clear: "In clear",
  same_run: "Same run",
  similar: "Similar",
  unread: "Damaged",
};
const KINDS: Record<RecordKind, string> = {
  request: "Request",
  saved_view: "Saved view",
  start: "Start",
  problem_note: "Note on a problem",
  log_record: "Waiting log record",
  rule: "Masking rule",
  audit_entry: "Audit entry",
};

type Row = { key: string; where: string; what: string; holding: Listed };

const ofRun = ({ summary, holding }: { summary: Summary; holding: Listed }): Row => ({
  key: summary.id,
  where: summary.source,
  what: [summary.agent, summary.subject ?? summary.external_id].filter(Boolean).join(" · "),
  holding,
});
const ofRecord = ({ kind, id, holding }: FoundRecord): Row => ({
  key: `${kind} ${id}`,
  where: KINDS[kind],
  what: id,
  holding,
});

export const runsToErase = (holders: Holders) => holders.runs.filter((run) => run.holding !== "similar");
export const recordsToErase = (holders: Holders) => holders.records.filter((record) => record.is_erased);

/** Such as "2 executions and 1 other record". */
export function amountToErase(holders: Holders) {
  const [runs, records] = [runsToErase(holders).length, recordsToErase(holders).length];
  if (records === 0) return plural(runs, "execution");
  return runs === 0 ? plural(records, "record") : `${plural(runs, "execution")} and ${plural(records, "other record")}`;
}

function Rows({ caption, rows }: { caption: string; rows: Row[] }) {
  if (rows.length === 0) return null;
  return (
    <section className="holders" aria-label={caption}>
      <h3>{caption}</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <ul tabIndex={0}>
        {rows.slice(0, MOST_SHOWN).map(({ key, where, what, holding }) => (
          <li key={key}>
            <span className="muted">
              <Marked text={where} limit={40} />
            </span>
            <span>
              <Marked text={what} limit={120} />
            </span>
            <span className="muted">{HOLDINGS[holding]}</span>
          </li>
        ))}
        {rows.length > MOST_SHOWN && <li className="muted">and {rows.length - MOST_SHOWN} more</li>}
      </ul>
    </section>
  );
}

/** What erasing removes, and apart from that what it leaves. */
export function HolderList({ holders }: { holders: Holders }) {
  const similar = holders.runs.filter((run) => run.holding === "similar");
  const unread = holders.unread.map((summary) => ofRun({ summary, holding: "unread" }));
  const kept = holders.records.filter((record) => !record.is_erased);
  return (
    <>
      <Rows
        caption="Erasing removes"
        rows={[...recordsToErase(holders).map(ofRecord), ...runsToErase(holders).map(ofRun)]}
      />
      <Rows caption="Erasing leaves" rows={[...kept.map(ofRecord), ...similar.map(ofRun), ...unread]} />
      {unread.length > 0 && (
        <p className="muted">
          A damaged execution cannot be searched in full. To be sure, open it and erase it by itself.
        </p>
      )}
      {similar.length > 0 && (
        <p className="muted">
          A similar execution may be somebody else's. If it is not, open it and erase it by itself.
        </p>
      )}
    </>
  );
}
