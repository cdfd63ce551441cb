import "./trace.css";
import { ChevronDown, ChevronsDownUp, ChevronsUpDown, ChevronUp, CircleX, ListTree } from "lucide-react";
import { useEffect, useEffectEvent, useRef } from "react";
import { usePlace } from "../../app/navigation";
import { keysOf } from "../../app/shortcuts";
import { Button, IconButton } from "../../components/Button";
import { SearchField } from "../../components/SearchField";
import { Split } from "../../components/Split";
import { Empty } from "../../components/States";
import { count } from "../../lib/format";
import { useWidth } from "../../lib/hooks";
import { StepPane } from "./StepPane";
import { TREE_ID, TraceTree } from "./TraceTree";
import type { TraceState } from "./useTrace";

const SIDE_BY_SIDE = 820;
const TYPING_PAUSE_MS = 250;

function Toolbar({ trace }: { trace: TraceState }) {
  const { step } = usePlace();
  const { text, found, searchWanted, setSearchWanted } = trace;
  const input = useRef<HTMLInputElement>(null);
  const typing = useRef<ReturnType<typeof setTimeout>>(undefined);
  const searched = useRef(text);

  useEffect(() => {
    if (!searchWanted) return;
    input.current?.focus();
    input.current?.select();
    setSearchWanted(false);
  }, [searchWanted, setSearchWanted]);

  function search(backwards: boolean) {
    clearTimeout(typing.current);
    if (text.trim()) trace.findText(searched.current === text ? step : null, backwards);
    searched.current = text;
  }
  const searchTyped = useEffectEvent(() => search(false));
  useEffect(() => {
    if (text !== searched.current) typing.current = setTimeout(() => searchTyped(), TYPING_PAUSE_MS);
    return () => clearTimeout(typing.current);
  }, [text]);

  const place = found?.hit && `${count(found.hit.ordinal)} of ${count(found.hit.hits)}`;
  return (
    <div className="trace-toolbar row">
      <SearchField
        ref={input}
        aria-label="Find in the trace"
        placeholder="Find in the trace"
        value={text}
        onChange={(event) => trace.setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter") search(event.shiftKey);
          if (event.key === "Escape") document.getElementById(TREE_ID)?.focus();
        }}
      >
        <span className="small number hits" role="status">
          {text && found?.target === "text" && (place ?? "No match")}
        </span>
        {text && <IconButton icon={ChevronUp} label="Previous match" keys="Shift+Enter" onPress={() => search(true)} />}
        {text && <IconButton icon={ChevronDown} label="Next match" keys="Enter" onPress={() => search(false)} />}
        {!text && <kbd>{keysOf("find")}</kbd>}
      </SearchField>
      <Button look="quiet" icon={CircleX} onPress={() => trace.findError(false)}>
        {found?.target === "error" && place ? `Error ${place}` : "Next error"} <kbd>{keysOf("nextError")}</kbd>
      </Button>
      <IconButton icon={ChevronsDownUp} label="Fold all" onPress={() => trace.foldAll(true)} />
      <IconButton icon={ChevronsUpDown} label="Unfold all" onPress={() => trace.foldAll(false)} />
    </div>
  );
}

type Props = { trace: TraceState; steps: number; raw: boolean; onRaw: (raw: boolean) => void };

export function Trace({ trace, steps, raw, onRaw }: Props) {
  const { step } = usePlace();
  const frame = useRef<HTMLDivElement>(null);
  const stacked = useWidth(frame) < SIDE_BY_SIDE;
  return (
    <div ref={frame} className="pane second">
      {steps === 0 ? (
        <Empty icon={ListTree} title="No steps were recorded">
          Steps appear here as soon as the source reports them.
        </Empty>
      ) : (
        <Split
          name={stacked ? "trace-stacked" : "trace"}
          label="Size of the trace"
          stacked={stacked}
          initial={stacked ? 48 : 56}
          first={
            <>
              <Toolbar trace={trace} />
              <TraceTree trace={trace} />
            </>
          }
          second={step !== null && <StepPane id={trace.id} stepId={step} raw={raw} onRaw={onRaw} />}
        />
      )}
    </div>
  );
}
