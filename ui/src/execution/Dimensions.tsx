import { Flag, Gauge, type LucideIcon, MessagesSquare, Tag, User } from "lucide-react";
import { useState } from "react";
import { Link } from "../components/Link";
import type { Dimension, Field } from "../generated/types";
import { count } from "../lib/format";
import { OPEN, plain } from "../lib/marks";
import { Line } from "../text/Marked";

const AT_FIRST = 8;
const MOST = 500;
const LOOKS: Partial<Record<Field, { word: string; icon?: LucideIcon }>> = {
  user: { word: "User", icon: User },
  label: { word: "Label", icon: Flag },
  tag: { word: "Tag", icon: Tag },
  score: { word: "Score", icon: Gauge },
  meta: { word: "Metadata" },
};

function Item({ field, name, value, comment, query }: Omit<Dimension, "key"> & { name: string | null }) {
  const { word, icon: Icon } = LOOKS[field] ?? { word: field };
  // A mask opens its own dialog, so it stands beside the link.
  const masked = `${name}${value}`.includes(OPEN);
  const label = name === null || name.includes(OPEN) ? word : name;
  const icon = Icon && <Icon aria-hidden />;
  const text = (
    <>
      {name !== null && <Line text={name} className="muted" />} <Line text={value} />
    </>
  );
  const said = `${word} ${plain(name === null ? value : `${name}: ${value}`)}`;
  const title = [said, comment && plain(comment), query && `Click to list ${query}`].filter(Boolean).join("\n");
  return (
    <li title={title}>
      {query === null ? (
        icon
      ) : (
        <Link to={{ screen: "executions", query }} className="dimension-link" aria-label={said}>
          {icon}
          {masked ? <Line text={label} className="muted" /> : text}
        </Link>
      )}
      {(masked || query === null) && (query !== null && label === name ? <Line text={value} /> : text)}
      {field === "user" && query !== null && (
        <Link
          to={{ screen: "conversations", conversationQuery: query, conversationAgent: null, conversation: null }}
          className="dimension-link square"
          aria-label="This user's conversations"
          title="This user's conversations"
        >
          <MessagesSquare />
        </Link>
      )}
    </li>
  );
}

/** A run's user, labels, scores, tags and metadata. Each lists the runs that share it. */
export function Dimensions({ all }: { all: Dimension[] }) {
  const [open, setOpen] = useState(false);
  if (all.length === 0) return null;
  const shown = all.slice(0, open ? MOST : AT_FIRST).map((one, at) => ({ ...one, at }));
  return (
    <ul className="dimensions" aria-label="User, scores, tags and metadata">
      {shown.map(({ at, key, ...one }) => (
        <Item key={at} name={key} {...one} />
      ))}
      {all.length > AT_FIRST && (
        <li>
          {open && all.length > MOST && <span className="muted">{count(all.length - MOST)} more in the raw JSON</span>}
          <button type="button" className="link" aria-expanded={open} onClick={() => setOpen(!open)}>
            {open ? "Show less" : `${count(all.length - AT_FIRST)} more`}
          </button>
        </li>
      )}
    </ul>
  );
}
