import { messages, toast } from "./toasts";

type Change<Row> = (edit: (rows: Row[]) => Row[]) => Promise<unknown>;

/** A list whose rows can be removed and put back. */
export type Rows<Row> = {
  /** No two rows have the same. */
  key: (row: Row) => string;
  /** For a message, as marked text: "the price of atlas". */
  name: (row: Row) => string;
  /** Reads the rows as they are now, and saves what `edit` makes of them. */
  change: Change<Row>;
  /** The same for an undo, if that differs. */
  restore?: Change<Row>;
};

let removals = 0;

/** Removes a row, and offers to put that row back among whatever rows there are by then. */
export async function removeWithUndo<Row>({ key, name, change, restore = change }: Rows<Row>, row: Row) {
  const isIt = (other: Row) => key(other) === key(row);
  let before: Row[] = [];
  await change((rows) => {
    before = rows;
    return rows.filter((other) => !isIt(other));
  });
  const removed = before.find(isIt);
  if (removed === undefined) return;

  const followers = new Set(before.slice(before.indexOf(removed)).map(key));
  const putBack = (rows: Row[]) => {
    const present = rows.find(isIt);
    if (JSON.stringify(present) === JSON.stringify(removed)) return rows;
    if (present !== undefined) throw new Error(`Nothing was undone: ${name(row)} has been made anew since.`);
    const at = rows.findIndex((other) => followers.has(key(other)));
    return rows.toSpliced(at < 0 ? before.indexOf(removed) : at, 0, removed);
  };
  const id = `removal ${++removals}`;
  async function undo() {
    await restore(putBack);
    toast.dismiss(id);
    toast.set({ tone: "info", text: `Put back ${name(row)}.` });
  }
  toast.set({ id, tone: "info", text: `Removed ${name(row)}.`, undo });
}

/** For when the window turns to other data, where these rows never were. */
export const forgetRemovals = () => messages.set(messages.get().filter(({ undo }) => !undo));
