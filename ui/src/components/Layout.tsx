import type { ReactNode } from "react";
import { Marked } from "../text/Marked";

/** A column of sections that scrolls. */
export function Page({ children }: { children: ReactNode }) {
  return (
    <div className="scroll">
      <div className="sections page">{children}</div>
    </div>
  );
}

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** A label and its value. Text is marked text, and a fact without a value is left out. */
export type Fact = [label: string, value: ReactNode];

export const isKnown = ([, value]: Fact) => value !== null && value !== undefined && value !== false;

export function Facts({ facts, look = "table" }: { facts: Fact[]; look?: "table" | "strip" }) {
  return (
    <dl className={`facts-${look}`}>
      {facts.filter(isKnown).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{typeof value === "string" ? <Marked text={value} limit={300} /> : value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A row in a card of settings. `children` is its control. */
export function Setting({ label, help, children }: { label: string; help?: string; children: ReactNode }) {
  return (
    <div>
      <p className="grow">
        {label}
        {help && <span>{help}</span>}
      </p>
      {children}
    </div>
  );
}
