import { FileDown, X } from "lucide-react";
import { useEffect, useState } from "react";
import { on } from "../api";
import { Button } from "../components/Button";
import { Notice } from "../components/States";
import type { ImportReport } from "../generated/types";
import { count, plural } from "../lib/format";
import { Line, Marked } from "../text/Marked";
import { toast } from "./toasts";

const fileName = (path: string) => path.split(/[\\/]/).at(-1) ?? path;

function ImportCard({ report, onClose }: { report: ImportReport; onClose: () => void }) {
  const taken = `${plural(report.executions, "execution")} with ${plural(report.steps, "step")}`;
  if (!report.done) {
    return (
      <Notice tone="info" icon={FileDown}>
        <Line text={`Importing ${fileName(report.file ?? "")}`} className="strong" />
        <progress
          aria-label="Import"
          max={report.bytes_total ?? 1}
          value={report.bytes_total ? report.bytes_read : undefined}
        />
        {taken} so far
      </Notice>
    );
  }
  const unlisted = report.rejected - report.rejections.length;
  return (
    <Notice
      tone={report.rejected ? "warning" : "ok"}
      role="status"
      action={<Button look="quiet" icon={X} aria-label="Dismiss" onPress={onClose} />}
    >
      <b>{report.executions ? `Imported ${taken}` : "Nothing was imported"}</b>
      {report.erased > 0 && <p>Left out {plural(report.erased, "execution")} that an admin has erased.</p>}
      {report.rejected > 0 && (
        <>
          <p>{plural(report.rejected, "record")} could not be read:</p>
          <ul className="rejections">
            {report.rejections.map(({ file, line, cause }, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a finished report never changes
              <li key={index}>
                <b title={file ?? undefined}>
                  {[file && fileName(file), line !== null && `line ${line}`].filter(Boolean).join(", ")}
                </b>{" "}
                <Marked text={cause} />
              </li>
            ))}
            {unlisted > 0 && <li>and {count(unlisted)} more</li>}
          </ul>
        </>
      )}
    </Notice>
  );
}

/** What floats above every screen: the drop target, an import's progress, and passing messages. */
export function Messages() {
  const message = toast.useValue();
  const [report, setReport] = useState<ImportReport | null>(null);
  const [dragging, setDragging] = useState(false);
  useEffect(() => on("import", setReport), []);
  useEffect(() => on("dragging", setDragging), []);
  useEffect(() => {
    if (message?.tone !== "info") return;
    const timer = setTimeout(() => toast.set(null), 4000);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <>
      {dragging && (
        <div className="drop-target state">
          <FileDown />
          <h2>Drop to import</h2>
          <p>OpenTelemetry traces or Watchdesk's own format</p>
        </div>
      )}
      <div className="messages" data-react-aria-top-layer>
        {report && <ImportCard report={report} onClose={() => setReport(null)} />}
        {message && (
          <Notice
            tone={message.tone}
            role="alert"
            action={<Button look="quiet" icon={X} aria-label="Dismiss" onPress={() => toast.set(null)} />}
          >
            <Marked text={message.text} />
          </Notice>
        )}
      </div>
    </>
  );
}
