import { type KeyboardEvent, type PointerEvent, type ReactNode, useRef, useState } from "react";
import { useApp } from "../app/context";
import { changePreferences } from "../app/data";

type Props = {
  /** Its place is remembered under this. */
  name: string;
  label: string;
  stacked?: boolean;
  /** The first pane's share, in percent. */
  initial: number;
  first: ReactNode;
  second: ReactNode;
  /** The first pane keeps its size and scroll position behind the second. */
  covered?: boolean;
};

const STEPS: Record<string, number> = { ArrowLeft: -2, ArrowUp: -2, ArrowRight: 2, ArrowDown: 2 };
const [LEAST, MOST] = [20, 75];

export function Split({ name, label, stacked = false, initial, first, second, covered = false }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [chosen, setChosen] = useState<number | null>(null);
  const saved = useApp().preferences.panes[name];
  const share = Math.min(MOST, Math.max(LEAST, chosen ?? saved ?? initial));
  const remember = (to: number) => changePreferences(({ panes }) => ({ panes: { ...panes, [name]: Math.round(to) } }));

  function drag(event: PointerEvent) {
    const box = frame.current?.getBoundingClientRect();
    if (!box || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
    setChosen(100 * (stacked ? (event.clientY - box.top) / box.height : (event.clientX - box.left) / box.width));
  }

  function nudge(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    setChosen(share + step);
  }

  return (
    <div ref={frame} className="split" data-name={name} data-stacked={stacked} data-covered={covered}>
      <div className="pane" style={{ flex: second ? `0 0 ${share}%` : 1 }}>
        {first}
      </div>
      {second && !covered && (
        <hr
          className="divider"
          tabIndex={0}
          aria-label={label}
          aria-orientation={stacked ? "horizontal" : "vertical"}
          aria-valuenow={Math.round(share)}
          aria-valuemin={LEAST}
          aria-valuemax={MOST}
          onPointerDown={(event) => {
            event.preventDefault();
            event.currentTarget.setPointerCapture(event.pointerId);
          }}
          onPointerMove={drag}
          onKeyDown={nudge}
          onPointerUp={() => remember(share)}
          onKeyUp={(event) => event.key in STEPS && remember(share)}
          onDoubleClick={() => {
            setChosen(initial);
            remember(initial);
          }}
        />
      )}
      {second && <div className="pane second">{second}</div>}
    </div>
  );
}
