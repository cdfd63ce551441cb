import "./text.css";
import { Image, Paperclip } from "lucide-react";
import { useState } from "react";
import { bytes, count } from "../lib/format";
import { blocks, head, type Media, OPEN, pieces } from "../lib/marks";
import { MaskChip } from "./MaskChip";

function MediaChip({ media }: { media: Media }) {
  const Icon = media.mime.startsWith("image/") ? Image : Paperclip;
  return (
    <span className="chip media" title="Embedded data. It is neither displayed nor searched.">
      <Icon />
      {media.mime || "data"} <span className="hint">{bytes(media.bytes)}</span>
    </span>
  );
}

function Pieces({ text }: { text: string }) {
  if (!text.includes(OPEN)) return text;
  return pieces(text).map((piece) => {
    if (piece.type === "text") return piece.text;
    return piece.type === "mask" ? (
      <MaskChip key={piece.at} mask={piece} />
    ) : (
      <MediaChip key={piece.at} media={piece} />
    );
  });
}

const BLOCK = 20_000;

/** Every string from a source is drawn by this. Past `limit` characters, the rest waits for "Show all". */
export function Marked({ text, limit = 2000 }: { text: string; limit?: number }) {
  const [all, setAll] = useState(false);
  if (text.length <= limit * 1.2) return <Pieces text={text} />;
  return (
    <>
      {!all && <Pieces text={`${head(text, limit)}…`} />}
      {all &&
        blocks(text, BLOCK).map((block) => (
          <span key={block.at} className={text.length > BLOCK ? "text-block" : undefined}>
            <Pieces text={block.text} />
          </span>
        ))}{" "}
      <ShowAll all={all} length={text.length} onChange={setAll} />
    </>
  );
}

/** Marked text on one line, for rows and headings. */
export function Line({ text, className = "" }: { text: string; className?: string }) {
  return (
    <span className={`line ${className}`}>
      <Pieces text={head(text, 600)} />
    </span>
  );
}

export function ShowAll({ all, length, onChange }: { all: boolean; length: number; onChange: (all: boolean) => void }) {
  return (
    <button type="button" className="link show-all" aria-expanded={all} onClick={() => onChange(!all)}>
      {all ? "Show less" : `Show all (${count(length)} characters)`}
    </button>
  );
}
