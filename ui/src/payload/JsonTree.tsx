import { useShowMore } from "../components/ShowMore";
import "./payload.css";
import { ChevronDown, ChevronRight } from "lucide-react";
import { useState } from "react";
import { TreatmentBadge } from "../components/Badges";
import type { JsonNode, JsonValue } from "../generated/types";
import { count, plural } from "../lib/format";
import { isOneMark } from "../lib/marks";
import { Marked, Prose } from "../text/Marked";

type Branch = Extract<JsonValue, { items: JsonNode[] }>;

const BATCH = 100;

const isBranch = (value: JsonValue): value is Branch => "items" in value && value.items.length + value.more > 0;
const isAnnotated = (node: JsonNode): boolean =>
  node.treatment !== null || (isBranch(node.value) && node.value.items.some(isAnnotated));

function Leaf({ value }: { value: JsonValue }) {
  switch (value.type) {
    case "text":
      return (
        <span className="json-text" data-bare={isOneMark(value.text)}>
          <Marked text={value.text} limit={800} />
        </span>
      );
    case "literal":
      return <Marked text={value.text} />;
    case "absent":
      return <span className="json-note">no value recorded</span>;
    default:
      return <span className="muted">{value.type === "list" ? "[]" : "{}"}</span>;
  }
}

function Entries({ branch, depth }: { branch: Branch; depth: number }) {
  const [shown, more] = useShowMore(branch.items, BATCH);
  return (
    <ul>
      {shown.map((item) => (
        <Entry key={item.key} node={item} depth={depth} crowded={branch.items.length > 20} />
      ))}
      {more && <li>{more}</li>}
      {!more && branch.more > 0 && <li className="json-note">{count(branch.more)} more in the raw JSON</li>}
    </ul>
  );
}

function Entry({ node, depth, crowded }: { node: JsonNode; depth: number; crowded: boolean }) {
  const { key, value, treatment } = node;
  const [chosen, setChosen] = useState<boolean | null>(null);
  const name = (
    <span className="json-key">
      <Marked text={key ?? ""} limit={200} />
    </span>
  );
  const badge = treatment && <TreatmentBadge treatment={treatment} />;
  if (!isBranch(value)) {
    return (
      <li>
        <div className="json-line">
          {name} {badge} <Leaf value={value} />
        </div>
      </li>
    );
  }
  const open = chosen ?? ((depth < 3 && !crowded) || isAnnotated(node));
  return (
    <li>
      <div className="json-line">
        <button type="button" className="json-toggle" aria-expanded={open} onClick={() => setChosen(!open)}>
          {open ? <ChevronDown /> : <ChevronRight />}
          {name}{" "}
          <span className="json-note">
            {plural(value.items.length + value.more, value.type === "list" ? "item" : "key")}
          </span>
        </button>{" "}
        {badge}
      </div>
      {open && <Entries branch={value} depth={depth + 1} />}
    </li>
  );
}

export function JsonTree({ node }: { node: JsonNode }) {
  const { value, treatment } = node;
  return (
    <div className="json mono">
      {treatment && (
        <div className="json-note">
          All of it <TreatmentBadge treatment={treatment} />
        </div>
      )}
      {isBranch(value) ? (
        <Entries branch={value} depth={0} />
      ) : value.type === "text" ? (
        <Prose text={value.text} />
      ) : (
        <Leaf value={value} />
      )}
    </div>
  );
}
