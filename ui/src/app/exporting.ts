import { plural } from "../lib/format";
import { attempt, toast } from "./toasts";

/** Says how many executions were written, unless the dialog was cancelled. */
export function reportExport(writing: Promise<number | null>) {
  const say = (written: number | null) =>
    written !== null && toast.set({ tone: "info", text: `Exported ${plural(written, "execution")}, masked.` });
  return attempt(writing.then(say));
}
