import "./query.css";
import { X } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { followLink, isLink } from "../app/destinations";
import { keysOf, useShortcut } from "../app/shortcuts";
import { Button } from "../components/Button";
import { SearchField } from "../components/SearchField";
import type { Completion } from "../generated/types";
import { COMPLETIONS_ID, Completions, completionId, useCompletions } from "./Completions";

const TYPING_PAUSE_MS = 250;
const HELP = `Words search names, ids and payloads. Fields narrow the list:
status:failed,cancelled   agent:"refund desk"   -tool:search
since:7d   duration:>30s   tokens:>5000   has:warning
A comma means or, and a minus means not.`;

type Props = {
  label: string;
  placeholder: string;
  query: string;
  invalid: boolean;
  onChange: (query: string) => void;
  onClear: () => void;
  /** The id of what Enter moves the focus to. */
  results?: string;
};

export function QueryBox({ label, placeholder, query, invalid, onChange, onClear, results }: Props) {
  const changeLatest = useEffectEvent(onChange);
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string | null>(null);
  const text = typed ?? query;
  // Where the last edit ended, while its term is being completed.
  const [caret, setCaret] = useState<number | null>(null);
  const [active, setActive] = useState(-1);
  const options = useCompletions(caret === null || /\S/.test(text.charAt(caret)) ? null : text.slice(0, caret));
  useShortcut("search", () => {
    input.current?.focus();
    input.current?.select();
  });

  function edit(text: string, caret: number | null) {
    setTyped(text);
    setCaret(caret);
    setActive(-1);
  }
  function submit() {
    if (typed !== null && isLink(typed)) followLink(typed);
    else if (typed !== null) onChange(typed);
    setTyped(null);
    setCaret(null);
  }
  // Half a term is no mistake while the choices for it are on offer.
  const waits = typed === null || isLink(typed) || (options.length > 0 && !options[0]?.is_field);
  useEffect(() => {
    if (typed === null || waits) return;
    const timer = setTimeout(() => {
      changeLatest(typed);
      setTyped(null);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, waits]);

  function choose({ text: start, is_field }: Completion) {
    const rest = text.slice(caret ?? text.length);
    flushSync(() => edit(start + (is_field ? rest : rest.trimStart()), start.length));
    input.current?.setSelectionRange(start.length, start.length);
  }
  function onKeyDown(event: KeyboardEvent) {
    const { key, shiftKey } = event;
    const chosen = key === "Tab" && !shiftKey ? options[Math.max(0, active)] : key === "Enter" && options[active];
    if (event.nativeEvent.isComposing) return;
    if (chosen) choose(chosen);
    else if (options.length > 0 && key === "ArrowDown") setActive((active + 1) % options.length);
    else if (options.length > 0 && key === "ArrowUp") setActive((active <= 0 ? options.length : active) - 1);
    else if (options.length > 0 && key === "Escape") setCaret(null);
    else if (results && ["Enter", "ArrowDown", "Escape"].includes(key)) document.getElementById(results)?.focus();
    else if (key === "Enter" || key === "Escape") input.current?.blur();
    else return void (["ArrowLeft", "ArrowRight", "Home", "End"].includes(key) && setCaret(null));
    event.preventDefault();
  }

  return (
    <SearchField
      ref={input}
      role="combobox"
      className="grow query-box"
      aria-label={label}
      aria-invalid={invalid}
      aria-autocomplete="list"
      aria-expanded={options.length > 0}
      aria-controls={options.length > 0 ? COMPLETIONS_ID : undefined}
      aria-activedescendant={options[active] && completionId(active)}
      title={HELP}
      placeholder={placeholder}
      value={text}
      onChange={({ target }) => edit(target.value, target.selectionStart)}
      onPointerDown={() => setCaret(null)}
      onBlur={submit}
      onKeyDown={onKeyDown}
    >
      {text ? (
        <Button look="quiet" icon={X} aria-label="Clear the search" onPress={onClear} />
      ) : (
        <kbd>{keysOf("search")}</kbd>
      )}
      {options.length > 0 && <Completions options={options} active={active} onChoose={choose} />}
    </SearchField>
  );
}
