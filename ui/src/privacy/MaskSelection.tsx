import "./privacy.css";
import { Lock } from "lucide-react";
import { useEffect, useState } from "react";
import { openDialog } from "../app/dialogs";
import { keysOf, useShortcut } from "../app/shortcuts";

const PAYLOADS = ".execution :is(.json, .prose, pre), .message";
const [SHORTEST, LONGEST] = [3, 250];
/** The button's size, with a margin. */
const [WIDTH, HEIGHT] = [170, 40];

type Selected = { text: string; left: number; top: number };

/** Only text that is all in clear and all in one payload: across a mask, the screen does not read as what is stored. */
function selected(): Selected | null {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return null;
  const [range, text] = [selection.getRangeAt(0), selection.toString().trim()];
  if (text.length < SHORTEST || text.length > LONGEST || range.cloneContents().querySelector(".chip")) return null;
  const around = range.commonAncestorContainer;
  const element = around instanceof Element ? around : around.parentElement;
  if (!element?.closest(PAYLOADS) || element.closest(".chip")) return null;
  const { left, bottom } = range.getBoundingClientRect();
  return { text, left: Math.min(left, innerWidth - WIDTH), top: Math.min(bottom, innerHeight - HEIGHT) };
}

function Offer({ text, left, top }: Selected) {
  function mask() {
    openDialog({ type: "new-rule", from: { text } });
    getSelection()?.removeAllRanges();
  }
  useShortcut("maskSelection", mask);
  return (
    <button
      type="button"
      className="button plain mask-selection"
      style={{ left, top }}
      // A press would otherwise end the selection before the click.
      onMouseDown={(event) => event.preventDefault()}
      onClick={mask}
    >
      <Lock /> Mask this text… <kbd>{keysOf("maskSelection")}</kbd>
    </button>
  );
}

/** Offers a rule for the text that is selected in a payload. */
export function MaskSelection() {
  const [offer, setOffer] = useState<Selected | null>(null);
  useEffect(() => {
    const abort = new AbortController();
    // A button under a dragging pointer would become the selection's end.
    let isDragging = false;
    const look = () => setOffer(isDragging ? null : selected());
    const drag = (on: boolean) => (event: Event) => {
      isDragging = on && !(event.target instanceof Element && event.target.closest(".mask-selection"));
      look();
    };
    const listeners = { selectionchange: look, scroll: look, mousedown: drag(true), mouseup: drag(false) };
    for (const [name, listener] of Object.entries(listeners))
      document.addEventListener(name, listener, { capture: true, signal: abort.signal });
    return () => abort.abort();
  }, []);
  return offer && <Offer {...offer} />;
}
