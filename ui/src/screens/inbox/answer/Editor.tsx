import { type ReactNode, useEffect, useEffectEvent, useId, useRef } from "react";
import { Segments } from "../../../components/Segments";
import type { Problem } from "../../../generated/types";
import { Problems } from "./Frame";

/** What is being written, as the editor's labels name it. */
export type Wording = { name: string; heading: string; what: string };

export const ANSWER: Wording = { name: "Answer", heading: "Your answer", what: "the answer" };
export const EDIT: Wording = { name: "Edited arguments", heading: "Edited arguments", what: "the arguments" };

export function useReport<Kind>(kind: Kind, typed: string, onChange: (typed: string, kind: Kind) => void) {
  const report = useEffectEvent(onChange);
  useEffect(() => report(typed, kind), [kind, typed]);
}

type EditorProps = { wording: Wording; problems: Problem[]; modes?: ReactNode; children: ReactNode };

export function Editor({ wording, problems, modes, children }: EditorProps) {
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    const first = problems.length > 0 ? ref.current?.querySelector(".field-error")?.closest(".field") : null;
    first?.querySelector<HTMLElement>(":is(input, textarea, select, .button):enabled")?.focus({ preventScroll: true });
    first?.scrollIntoView({ block: "nearest" });
  }, [problems]);
  return (
    <section ref={ref} className="section answer" aria-label={wording.name}>
      <header>
        <h3>{wording.heading}</h3>
        {modes}
      </header>
      <div className="stack">{children}</div>
    </section>
  );
}

type ModesProps = { wording: Wording; other: string; asJson: boolean; onChange: (asJson: boolean) => void };

export function Modes({ wording, other, asJson, onChange }: ModesProps) {
  return (
    <Segments
      label={`Write ${wording.what} as`}
      value={asJson ? "JSON" : other}
      options={[other, "JSON"].map((name) => [name, name])}
      onChange={(name) => (name === "JSON") !== asJson && onChange(!asJson)}
    />
  );
}

type AreaProps = {
  wording: Wording;
  problems: Problem[];
  readOnly: boolean;
  asJson: boolean;
  value: string;
  onChange: (value: string) => void;
};

export function Area({ wording, asJson, value, problems, readOnly, onChange }: AreaProps) {
  const id = useId();
  return (
    <div className="field">
      <textarea
        className={asJson ? "input mono" : "input"}
        aria-label={`${wording.name} as ${asJson ? "JSON" : "text"}`}
        aria-invalid={problems.length > 0}
        aria-describedby={id}
        placeholder={readOnly ? undefined : asJson ? "Any JSON value" : "Type your answer"}
        rows={Math.min(20, Math.max(asJson ? 6 : 3, value.split("\n").length))}
        spellCheck={false}
        readOnly={readOnly}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
      <Problems id={id} problems={problems} path="" />
    </div>
  );
}
