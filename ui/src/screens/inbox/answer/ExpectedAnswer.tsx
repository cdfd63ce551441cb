import { Loading } from "../../../components/States";
import type { ExecutionId, JsonNode } from "../../../generated/types";
import { ExactJson } from "../../../requests/Exact";
import { AnyField } from "./Fields";
import { useForm } from "./useForm";
import { initial } from "./values";

/** The form of a question that is answered somewhere else. */
export function ExpectedAnswer({ id, schema }: { id: ExecutionId; schema: JsonNode }) {
  const { data, isPending } = useForm(id);
  if (isPending) return <Loading what="the form" />;
  const root = data?.type === "drawn" ? data.root : null;
  return (
    <section className="section answer expected" aria-label="Expected answer">
      <header>
        <h3>The answer that it expects</h3>
        <span className="muted small">Read-only</span>
      </header>
      <div className="stack">
        {root && <AnyField readOnly field={root} path="" held={initial(root)} problems={[]} onChange={() => {}} />}
        <details open={!root}>
          <summary>Its schema</summary>
          <ExactJson node={schema} />
        </details>
      </div>
    </section>
  );
}
