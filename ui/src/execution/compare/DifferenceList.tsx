import { Table } from "../../components/Table";
import type { Differences, JsonNode } from "../../generated/types";
import { count } from "../../lib/format";
import { JsonTree } from "../../payload/JsonTree";
import { Code } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { ASPECTS, type Pair, SIDES } from "./data";

function Side({ execution, node }: { execution: string; node: JsonNode | null }) {
  return (
    <td>
      <Origin execution={execution}>
        {node ? <JsonTree node={node} /> : <span className="muted">Not there</span>}
      </Origin>
    </td>
  );
}

export function DifferenceList({ pair, differences: { listed, more } }: { pair: Pair; differences: Differences }) {
  if (listed.length === 0) return <p className="muted">Status, error, model, input and output are the same.</p>;
  return (
    <>
      <Table className="side-by-side" aria-label="Differences" columns={["Differs in", ...SIDES]}>
        {listed.map(({ aspect, path, values, uncertain }) => (
          <tr key={`${aspect} ${path} ${values[0] === null}`}>
            <th scope="row">
              {ASPECTS[aspect]}{" "}
              <Origin execution={pair[values[0] ? 0 : 1]}>
                <Code text={path} limit={120} />
              </Origin>
              {uncertain && <p>Masked at its source, so it may be the same.</p>}
            </th>
            <Side execution={pair[0]} node={values[0]} />
            <Side execution={pair[1]} node={values[1]} />
          </tr>
        ))}
      </Table>
      {more > 0 && <p className="footnote">{count(more)} more differences are not listed.</p>}
    </>
  );
}
