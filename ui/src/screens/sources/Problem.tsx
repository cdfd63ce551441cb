import { Notice } from "../../components/States";
import type { SourceProblem } from "../../generated/types";
import { Marked } from "../../text/Marked";
import { TROUBLES } from "./troubles";

export function Problem({ problem }: { problem: SourceProblem }) {
  return (
    <Notice tone="error" role="alert">
      <b>{TROUBLES[problem.trouble]}.</b> <Marked text={problem.message} />
    </Notice>
  );
}
