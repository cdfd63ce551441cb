import { Notice } from "../components/States";
import type { SourceProblem } from "../generated/types";
import { Marked } from "../text/Marked";
import { ERROR_KINDS } from "./errorKinds";

export function Problem({ problem }: { problem: SourceProblem }) {
  return (
    <Notice tone="error" role="alert">
      <b>{ERROR_KINDS[problem.trouble]}.</b> <Marked text={problem.message} />
    </Notice>
  );
}
