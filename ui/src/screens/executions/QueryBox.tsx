import { Search, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { adjust, go, usePlace } from "../../app/navigation";
import { keysOf, useShortcut } from "../../app/shortcuts";
import { Button } from "../../components/Button";
import { LIST_ID } from "./ExecutionList";

const TYPING_PAUSE_MS = 250;
const HELP = `Words search names, ids and payloads. Fields narrow the list:
status:failed,cancelled   agent:"refund desk"   -tool:search
since:7d   duration:>30s   tokens:>5000   has:warning
A comma means or, and a minus means not.`;

export function QueryBox({ invalid }: { invalid: boolean }) {
  const { query } = usePlace();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string | null>(null);
  useShortcut("search", () => {
    input.current?.focus();
    input.current?.select();
  });

  function submit() {
    if (typed !== null) adjust({ query: typed });
    setTyped(null);
  }
  useEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(() => {
      adjust({ query: typed });
      setTyped(null);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const text = typed ?? query;
  return (
    <search className="search grow" title={HELP}>
      <Search />
      <input
        ref={input}
        aria-label="Search executions"
        aria-invalid={invalid}
        placeholder="Search, or filter like status:failed since:7d"
        spellCheck={false}
        autoComplete="off"
        value={text}
        onChange={(event) => setTyped(event.target.value)}
        onBlur={submit}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing || !["Enter", "ArrowDown", "Escape"].includes(event.key)) return;
          event.preventDefault();
          submit();
          document.getElementById(LIST_ID)?.focus();
        }}
      />
      {text ? (
        <Button look="quiet" icon={X} aria-label="Clear the search" onPress={() => go({ query: "" })} />
      ) : (
        <kbd>{keysOf("search")}</kbd>
      )}
    </search>
  );
}
