import { currentPlace, go } from "../../app/navigation";
import { attempt } from "../../app/toasts";
import { api } from "../../backend";
import type { Field } from "../../generated/types";

type Edit = [field: Field, values: string[]];

let queue: Promise<unknown> = Promise.resolve();

/** Rewrites the query text. Edits wait their turn, so that quick clicks build on each other. */
export function editQuery(...edits: Edit[]) {
  async function apply() {
    let { query } = currentPlace();
    for (const [field, values] of edits) query = await api.editQuery(query, field, values);
    go({ query });
  }
  queue = queue.then(() => attempt(apply()));
}

/** An empty end is left open. */
export function setDates(since: string, until: string) {
  editQuery(["since", since ? [since] : []], ["until", until ? [until] : []]);
}
