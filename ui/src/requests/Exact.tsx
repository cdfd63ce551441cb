import "../payload/payload.css";
import "./requests.css";
import { Fragment, useState } from "react";
import type { JsonNode, JsonValue } from "../generated/types";
import { count, plural } from "../lib/format";
import { blocks, head, isOneMark, pieces } from "../lib/marks";
import { Marked, ShowAll } from "../text/Marked";
import { spellOut } from "./hidden";

const BLOCK = 20_000;
const BATCH = 300;
const HELP = { escape: "An invisible or direction-changing character", gap: "White space, shown by its size" };

function Spelt({ text, isName }: { text: string; isName: boolean }) {
  return pieces(text).map((piece, index, all) => {
    if (piece.type !== "text") return <Marked key={piece.at} text={text.slice(piece.at, all[index + 1]?.at)} />;
    return (
      <Fragment key={piece.at}>
        {spellOut(piece.text, isName).map(({ type, text, at }) =>
          type === "text" ? (
            text
          ) : (
            <mark key={at} className="spelt" title={HELP[type]}>
              {text}
            </mark>
          ),
        )}
      </Fragment>
    );
  });
}

/** Marked text that someone decides on: never formatted, with nothing in it hidden. */
export function Exact({ text, isName = false }: { text: string; isName?: boolean }) {
  const [all, setAll] = useState(false);
  const long = text.length > BLOCK;
  return (
    <span className="exact">
      {long && all ? (
        blocks(text, BLOCK).map((block) => (
          <span key={block.at} className="text-block">
            <Spelt text={block.text} isName={isName} />
          </span>
        ))
      ) : (
        <Spelt text={head(text, BLOCK)} isName={isName} />
      )}
      {long && (
        <span className="folded">
          {!all && "The rest is not shown. "}
          <ShowAll all={all} length={text.length} onChange={setAll} />
        </span>
      )}
    </span>
  );
}

/** The same on one line, for rows and headings. */
export function ExactLine({ text, className = "" }: { text: string; className?: string }) {
  return (
    <span className={`line ${className}`}>
      <Spelt text={head(text, 600).replaceAll(/\n+/g, " ")} isName={false} />
    </span>
  );
}

function Entries({ items, more }: { items: JsonNode[]; more: number }) {
  const [shown, setShown] = useState(BATCH);
  const left = items.length - shown;
  return (
    <ul>
      {items.slice(0, shown).map(({ key, value }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: masked keys can be equal, and a request never changes
        <li key={index} className="json-line">
          <span className="json-key">
            <Exact text={key ?? ""} isName />
          </span>{" "}
          {"items" in value && value.items.length > 0 && (
            <span className="json-note">{plural(value.items.length, value.type === "list" ? "item" : "key")}</span>
          )}
          <Value value={value} />
        </li>
      ))}
      {left > 0 && (
        <li className="folded">
          {count(left)} more are not shown.{" "}
          <button type="button" className="link show-all" onClick={() => setShown(shown * 5)}>
            Show more
          </button>
        </li>
      )}
      {more > 0 && <li className="folded">{count(more)} more cannot be shown.</li>}
    </ul>
  );
}

function Value({ value }: { value: JsonValue }) {
  if (value.type === "absent") return <span className="json-note">no value recorded</span>;
  if (value.type === "literal") return <Exact text={value.text} />;
  if (value.type === "text") {
    return (
      <span className="json-text" data-bare={isOneMark(value.text)}>
        <Exact text={value.text} />
      </span>
    );
  }
  if (value.items.length + value.more > 0) return <Entries items={value.items} more={value.more} />;
  return <span className="muted">{value.type === "list" ? "[]" : "{}"}</span>;
}

/** A JSON value with every branch open. */
export function ExactJson({ node }: { node: JsonNode }) {
  return (
    <div className="json mono">
      <Value value={node.value} />
    </div>
  );
}
