import { currentPlace, go } from "../../app/navigation";
import { attempt } from "../../app/toasts";
import { api } from "../../backend";
import type { DimensionKey, Field } from "../../generated/types";

type Edit = [field: Field, values: string[]];

let queue: Promise<unknown> = Promise.resolve();

/** Edits wait their turn, so that quick clicks build on each other. */
function rewrite(edit: (query: string) => Promise<string>) {
  queue = queue.then(() => attempt(edit(currentPlace().query).then((query) => go({ query }))));
}

export function editQuery(...edits: Edit[]) {
  rewrite(async (typed) => {
    let query = typed;
    for (const [field, values] of edits) query = await api.editQuery(query, field, values);
    return query;
  });
}

export const editKeyedQuery = ({ field, key }: DimensionKey, values: string[]) =>
  rewrite((query) => api.editKeyedQuery(query, field, key, values));

/** An empty end is left open. */
export function setDates(since: string, until: string) {
  editQuery(["since", since ? [since] : []], ["until", until ? [until] : []]);
}
