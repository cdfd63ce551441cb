import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useContext, useEffect, useMemo, useRef } from "react";
import { InFrontContext } from "../../app/context";
import { keysOf, useShortcut } from "../../app/shortcuts";
import { api } from "../../backend";
import { Button } from "../../components/Button";
import { SearchField } from "../../components/SearchField";
import type { RequestRow } from "../../generated/types";
import { fold } from "../../lib/fold";
import { plain } from "../../lib/marks";
import { looksLikeId } from "../../sources/Track";
import { LIST_ID } from "./list/RequestList";

/** The rows that hold every word of `text`. A source's id is known only to its run, so the runs are searched too. */
export function useFound(rows: RequestRow[], text: string) {
  const query = text.trim();
  const { data: runs } = useQuery({
    queryKey: ["live", "runs", query],
    queryFn: () => api.listExecutions({ query, sort: "time", ascending: false, as_of: null, after: null, limit: 50 }),
    enabled: looksLikeId(query),
  });
  const found = useMemo(() => {
    if (!query) return rows;
    const words = fold(query).split(/\s+/);
    return rows.filter(({ id, title, agent, source, decided_by, first_approval, execution_id }) => {
      const all = fold(plain([id, title, agent, source, decided_by, first_approval?.by].join(" ")));
      return words.every((word) => all.includes(word)) || runs?.rows.some((run) => run.id === execution_id);
    });
  }, [rows, query, runs]);
  return { found, runs: runs?.rows };
}

export function Finder({ text, onChange }: { text: string; onChange: (text: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  const inFront = useContext(InFrontContext);
  useShortcut("search", () => {
    input.current?.focus();
    input.current?.select();
  });
  useEffect(() => {
    if (!inFront) return;
    const paste = ({ target, clipboardData }: ClipboardEvent) => {
      const pasted = clipboardData?.getData("text/plain").trim() ?? "";
      const typing = target instanceof Element && target.closest("input, textarea, [role=dialog]");
      if (!typing && looksLikeId(pasted)) onChange(pasted);
    };
    window.addEventListener("paste", paste);
    return () => window.removeEventListener("paste", paste);
  }, [inFront, onChange]);
  return (
    <SearchField
      className="inbox-search"
      ref={input}
      aria-label="Search requests"
      placeholder="Search, or paste a run's id"
      value={text}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing || !["Enter", "ArrowDown", "Escape"].includes(event.key)) return;
        event.preventDefault();
        document.getElementById(LIST_ID)?.focus();
      }}
    >
      {text ? (
        <Button look="quiet" icon={X} aria-label="Clear the search" onPress={() => onChange("")} />
      ) : (
        <kbd>{keysOf("search")}</kbd>
      )}
    </SearchField>
  );
}
