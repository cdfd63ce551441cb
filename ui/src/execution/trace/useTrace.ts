import { useRef, useState } from "react";
import { adjust, currentPlace } from "../../app/navigation";
import { attempt, toast } from "../../app/toasts";
import { api } from "../../backend";
import type { ExecutionId, Folding, TraceHit, TraceTarget } from "../../generated/types";

export type TraceState = ReturnType<typeof useTrace>;

/** A row to scroll to once the rows of its folding are there. */
type Jump = { row: number; focus: boolean };
type Found = { target: TraceTarget["type"]; hit: TraceHit | null };

const AT_FIRST: Folding = { folded: false, toggled: [], wrappers: false, kept: [], open_loops: [] };

const flipped = (ids: string[], id: string) => (ids.includes(id) ? ids.filter((each) => each !== id) : [...ids, id]);

/** The trace's folding and searches. They outlive the Trace tab, and its keys work from every tab. */
export function useTrace(id: ExecutionId) {
  const [folding, setFolding] = useState(AT_FIRST);
  const [jump, setJump] = useState<Jump | null>(null);
  const [found, setFound] = useState<Found | null>(null);
  const [text, setText] = useState("");
  const [searchWanted, setSearchWanted] = useState(false);
  const latest = useRef(0);

  function find(target: TraceTarget, from: string | null, backwards: boolean, focus: boolean, under = folding) {
    const turn = ++latest.current;
    const search = async () => {
      const hit = await api.traceFind(id, { target, from, backwards, folding: under });
      if (turn !== latest.current || currentPlace().execution !== id) return;
      setFound({ target: target.type, hit });
      if (hit) {
        setFolding(hit.folding);
        setJump({ row: hit.row, focus });
        adjust({ tab: "trace", step: hit.step_id });
      } else if (target.type !== "text") {
        toast.set({
          tone: "info",
          text: target.type === "error" ? "No step of this execution failed." : "That step is not in the trace.",
        });
      }
    };
    return attempt(search());
  }

  return {
    id,
    folding,
    jump,
    setJump,
    found,
    text,
    setText,
    searchWanted,
    setSearchWanted,
    foldAll: (folded: boolean) => setFolding((old) => ({ ...old, folded, toggled: [] })),
    toggle: (step: string) => setFolding((old) => ({ ...old, toggled: flipped(old.toggled, step) })),
    toggleLoop: (step: string) => setFolding((old) => ({ ...old, open_loops: flipped(old.open_loops, step) })),
    toggleWrappers() {
      const next = { ...folding, wrappers: !folding.wrappers, kept: [] };
      const { step } = currentPlace();
      // The selected step keeps its row, and stays in sight.
      if (step !== null) return find({ type: "step", id: step }, null, false, false, next);
      setFolding(next);
      adjust({ tab: "trace" });
    },
    select(step: string) {
      latest.current++;
      setFound(null);
      adjust({ step });
    },
    showStep: (step: string, focus = true) => find({ type: "step", id: step }, null, false, focus),
    findError: (backwards: boolean) => find({ type: "error" }, currentPlace().step, backwards, true),
    findText: (from: string | null, backwards: boolean) => find({ type: "text", text }, from, backwards, false),
    startSearch() {
      adjust({ tab: "trace" });
      setSearchWanted(true);
    },
  };
}
