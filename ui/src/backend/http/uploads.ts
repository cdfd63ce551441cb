import type { ImportReport } from "../../generated/types";
import { asFailure } from "../failure";
import { NO_ANSWER, resultOf, ZONE_HEADER, zone } from "./call";
import { emit } from "./events";

const COUNTS = ["executions", "steps", "log_records", "log_records_left_out", "erased", "rejected"] as const;
const NOTHING: ImportReport = {
  ...{ file: null, bytes_read: 0, bytes_total: null, rejections: [], rejected_spans: 0, done: false },
  ...{ executions: 0, steps: 0, log_records: 0, log_records_left_out: 0, erased: 0, rejected: 0 },
};

/** The browser reads the file as it sends it. `fetch` would tell no progress. */
async function upload(file: File, onProgress: (bytes: number) => void): Promise<ImportReport> {
  const request = new XMLHttpRequest();
  await new Promise((ended) => {
    request.open("POST", `/api/import_file?${new URLSearchParams({ name: file.name })}`);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.setRequestHeader(ZONE_HEADER, zone());
    request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onloadend = ended;
    request.send(file);
  });
  if (request.status === 0) throw { ...NO_ANSWER, message: "it is no readable file, or the server did not answer" };
  return resultOf("import_file", request.status, request.responseText);
}

async function importAll(files: File[]) {
  if (files.length === 0) return;
  const askFirst = (leaving: Event) => leaving.preventDefault();
  window.addEventListener("beforeunload", askFirst);
  const total = { ...NOTHING };
  for (const file of files) {
    const tell = (bytes_read: number) =>
      emit("import", { ...total, file: file.name, bytes_read, bytes_total: file.size });
    tell(0);
    const report = await upload(file, tell).catch((error) => {
      const cause = `the import stopped: ${asFailure(error).message}`;
      return { ...NOTHING, rejected: 1, rejections: [{ file: file.name, line: null, cause }] };
    });
    for (const name of COUNTS) total[name] += report[name];
    total.rejections = [...total.rejections, ...report.rejections];
  }
  window.removeEventListener("beforeunload", askFirst);
  emit("import", { ...total, done: true });
}

export async function importFiles() {
  const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true, hidden: true });
  picker.oncancel = () => picker.remove();
  picker.onchange = () => {
    picker.remove();
    void importAll([...(picker.files ?? [])]);
  };
  // Safari loses the choice of a picker that is not in the page.
  document.body.append(picker);
  picker.click();
}

export function followDrops() {
  // Each element that the pointer crosses tells of its entering and leaving.
  let depth = 0;
  function follow(name: `drag${"enter" | "over" | "leave"}` | "drop", handle: (dragged: DataTransfer) => number) {
    window.addEventListener(name, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // The browser would show the file in place of this page.
      event.preventDefault();
      depth = handle(event.dataTransfer);
      emit("dragging", depth > 0);
    });
  }
  follow("dragenter", () => depth + 1);
  follow("dragover", () => depth);
  follow("dragleave", () => Math.max(0, depth - 1));
  follow("drop", ({ files }) => {
    void importAll([...files]);
    return 0;
  });
}
