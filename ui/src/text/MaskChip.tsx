import { KeyRound, Lock } from "lucide-react";
import { createContext, type KeyboardEvent, type ReactNode, type SyntheticEvent, useContext, useMemo } from "react";
import { openDialog } from "../app/dialogs";
import type { ExecutionId } from "../generated/types";
import { hintOf, kindOf, type Mask, shortFingerprint } from "../lib/marks";

type Place = {
  execution: ExecutionId;
  step?: string | null;
  /** Off in a tree's unselected rows, or Tab would pass every mask, and in a list's options, which hold no controls. */
  tabStops?: boolean;
};

const OriginContext = createContext<Place | null>(null);

/** Tells the masks inside which execution and step they belong to. A mask outside any is only a label. */
export function Origin({ execution, step, tabStops = true, children }: Place & { children: ReactNode }) {
  const origin = useMemo(() => ({ execution, step, tabStops }), [execution, step, tabStops]);
  return <OriginContext value={origin}>{children}</OriginContext>;
}

/** Not a `button`: a chip may stand inside one, and an ellipsis must be able to shorten it. */
function asButton(mask: Mask, { execution, step, tabStops }: Place) {
  function open(event: SyntheticEvent) {
    event.preventDefault();
    event.stopPropagation();
    openDialog({ type: "mask", mask, execution });
  }
  const clickable = { "data-execution": execution, "data-step": step, onClick: open };
  if (!tabStops) return clickable;
  return {
    ...clickable,
    role: "button",
    tabIndex: 0,
    "aria-haspopup": "dialog" as const,
    onKeyDown: (event: KeyboardEvent) => (event.key === "Enter" || event.key === " ") && open(event),
  };
}

export function MaskChip({ mask }: { mask: Mask }) {
  const origin = useContext(OriginContext);
  const atSource = origin !== null && mask.variant === "";
  const Icon = mask.class === "secret" ? KeyRound : Lock;
  const help = atSource
    ? `Masked at its source, as ${mask.class}. It can only be revealed there.`
    : `Masked as ${mask.class}.${origin ? " Click to reveal it, or to find where else it is." : ""}`;
  return (
    <span className="chip mask" title={help} data-class={mask.class} {...(origin && asButton(mask, origin))}>
      <Icon role="img" aria-hidden={false} aria-label={`Masked, ${mask.class}:`} />
      {mask.class === "secret" && <b>secret </b>}
      {mask.kind !== "value" ? `${kindOf(mask)} ` : !atSource && mask.class !== "secret" && "masked "}
      {mask.hint && <span className="hint">{hintOf(mask)} </span>}
      {mask.fingerprint && <span className="fingerprint">{shortFingerprint(mask)}</span>}
      {atSource && " masked at its source"}
    </span>
  );
}
