import { FileDown } from "lucide-react";
import { useEffect, useState } from "react";
import { toast } from "../app/toasts";
import { on } from "../backend";
import type { ImportReport } from "../generated/types";
import { count, plural } from "../lib/format";
import { Marked } from "../text/Marked";

const PROGRESS = "import";

const fileName = (path: string) => path.split(/[\\/]/).at(-1) ?? path;

function Rejections({ report: { rejected, rejections } }: { report: ImportReport }) {
  return (
    <ul className="rejections">
      {rejections.map(({ file, line, cause }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a finished report never changes
        <li key={index}>
          <b title={file ?? undefined}>
            {[file && fileName(file), line !== null && `line ${line}`].filter(Boolean).join(", ")}
          </b>{" "}
          <Marked text={cause} />{" "}
        </li>
      ))}
      {rejected > rejections.length && <li>and {count(rejected - rejections.length)} more</li>}
    </ul>
  );
}

function announce(report: ImportReport) {
  const parts = [
    (report.steps > 0 || report.log_records === 0) && plural(report.steps, "step"),
    report.log_records > 0 && plural(report.log_records, "log record"),
  ];
  const taken = `${plural(report.executions, "execution")} with ${parts.filter(Boolean).join(" and ")}`;
  if (!report.done) {
    const progress = report.bytes_total ? report.bytes_read / report.bytes_total : null;
    const text = `Importing ${fileName(report.file ?? "")}${report.executions ? `: ${taken} so far` : ""}`;
    return toast.set({ id: PROGRESS, tone: "info", text, progress });
  }
  const sentences = [
    report.executions ? `Imported ${taken}.` : "Nothing was imported.",
    report.erased > 0 && `Left out ${plural(report.erased, "execution")} that an admin has erased.`,
    report.log_records_left_out > 0 &&
      `Left out ${plural(report.log_records_left_out, "log record")} with no step to join.`,
    report.rejected > 0 && `${plural(report.rejected, "record")} could not be read:`,
  ];
  const text = sentences.filter(Boolean).join(" ");
  toast.dismiss(PROGRESS);
  if (report.rejected === 0) toast.set({ tone: "ok", text });
  else toast.set({ id: JSON.stringify(report), tone: "warning", text, details: <Rejections report={report} /> });
}

/** Shows where to drop a file, and tells how its import goes. */
export function DropTarget() {
  const [dragging, setDragging] = useState(false);
  useEffect(() => on("import", announce), []);
  useEffect(() => on("dragging", setDragging), []);
  return (
    dragging && (
      <div className="drop-target state">
        <FileDown />
        <h2>Drop to import</h2>
        <p>OpenTelemetry traces or Watchdesk's own format</p>
      </div>
    )
  );
}
