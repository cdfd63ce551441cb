import type { FormField, Problem } from "../../../generated/types";

export const childPath = (path: string, key: string | number) =>
  `${path}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;

const isWithin = (problem: Problem, path: string) => problem.path === path || problem.path.startsWith(`${path}/`);

export const problemsWithin = (problems: Problem[], path: string) => problems.filter((one) => isWithin(one, path));

/** Those of a field's problems that none of the fields drawn inside it will show. */
export const ownProblems = (problems: Problem[], inner: string[]) =>
  problems.filter((one) => !inner.some((path) => isWithin(one, path)));

export const fieldPaths = (path: string, fields: FormField[]) => fields.map((field) => childPath(path, field.key));
