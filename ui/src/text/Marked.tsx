import "./text.css";
import { Image, KeyRound, Lock, Paperclip } from "lucide-react";
import { createContext, type ReactNode, useContext, useMemo, useState } from "react";
import type { ExecutionId } from "../generated/types";
import { bytes, count } from "../lib/format";
import { blocks, head, type Mask, type Media, OPEN, pieces, shortFingerprint } from "./marks";

const OriginContext = createContext<{ execution: ExecutionId; step: string | null } | null>(null);

/** Tells the masks inside which execution and step they belong to. */
export function Origin({
  execution,
  step = null,
  children,
}: {
  execution: ExecutionId;
  step?: string | null;
  children: ReactNode;
}) {
  const origin = useMemo(() => ({ execution, step }), [execution, step]);
  return <OriginContext value={origin}>{children}</OriginContext>;
}

function MaskChip({ mask }: { mask: Mask }) {
  const origin = useContext(OriginContext);
  const sealed = mask.variant !== "";
  const Icon = mask.class === "secret" ? KeyRound : Lock;
  const help = sealed
    ? `Masked for you, as ${mask.class}. Equal values have the same fingerprint.`
    : `Masked at its source, as ${mask.class}. It can only be revealed there.`;
  return (
    <span
      className="chip mask"
      title={help}
      data-class={mask.class}
      data-execution={origin?.execution}
      data-step={origin?.step}
    >
      <Icon role="img" aria-hidden={false} aria-label={`Masked, ${mask.class}:`} />
      {mask.class === "secret" && <b>secret </b>}
      {mask.kind !== "value" ? `${mask.kind.replaceAll("_", " ")} ` : sealed && mask.class !== "secret" && "masked "}
      {mask.hint && <span className="hint">{/^\d+$/.test(mask.hint) ? `…${mask.hint}` : mask.hint} </span>}
      {mask.fingerprint && <span className="fingerprint">{shortFingerprint(mask)}</span>}
      {!sealed && " masked at its source"}
    </span>
  );
}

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
