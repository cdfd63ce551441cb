import { type KeyboardEvent, type PointerEvent, type ReactNode, useRef, useState } from "react";

type Props = {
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

export function Split({ label, stacked = false, initial, first, second, covered = false }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [chosen, setChosen] = useState<number | null>(null);
  const share = chosen ?? initial;
  const resize = (to: number) => setChosen(Math.min(MOST, Math.max(LEAST, to)));

  function drag(event: PointerEvent) {
    const box = frame.current?.getBoundingClientRect();
    if (!box || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
    resize(100 * (stacked ? (event.clientY - box.top) / box.height : (event.clientX - box.left) / box.width));
  }

  function nudge(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    resize(share + step);
  }

  return (
    <div ref={frame} className="split" data-stacked={stacked} data-covered={covered}>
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
          onDoubleClick={() => setChosen(null)}
        />
      )}
      {second && <div className="pane second">{second}</div>}
    </div>
  );
}
