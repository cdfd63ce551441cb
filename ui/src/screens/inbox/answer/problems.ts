import type { FormField, Problem } from "../../../generated/types";
import { entriesOf, type Held } from "./values";

export const childPath = (path: string, key: string | number) =>
  `${path}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;

const isWithin = (problem: Problem, path: string) => problem.path === path || problem.path.startsWith(`${path}/`);

export const problemsWithin = (problems: Problem[], path: string) => problems.filter((one) => isWithin(one, path));

/** Those of a field's problems that none of the fields drawn inside it will show. */
export const ownProblems = (problems: Problem[], inner: string[]) =>
  problems.filter((one) => !inner.some((path) => isWithin(one, path)));

export const fieldPaths = (path: string, fields: FormField[]) => fields.map((field) => childPath(path, field.key));

function heldAt(top: Held, path: string): Held {
  const keys = path.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const inside = (held: Held, key: string) =>
    held?.type === "list" ? held.items[Number(key)] : entriesOf(held).get(key);
  return keys.slice(1).reduce(inside, top);
}

/** The problems of `checked` whose fields have not been changed since. */
export const unchangedProblems = (problems: Problem[], checked: Held, now: Held) =>
  problems.filter(({ path }) => heldAt(checked, path) === heldAt(now, path));
