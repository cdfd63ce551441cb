import type { Summary } from "../generated/types";

/** What stands where a value is unknown. It is never zero. */
export const UNKNOWN = "–";

const whole = new Intl.NumberFormat("en-US");
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const small = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });
const cents = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/** The time that a run is listed by: its start, unless it has none or that was still to come when it arrived. */
export const filedAt = (run: Pick<Summary, "started_at" | "first_seen_at" | "from_future">) =>
  run.started_at === null || run.from_future ? run.first_seen_at : run.started_at;

export const count = (value: number | null) => (value === null ? UNKNOWN : whole.format(value));

export const compact = (value: number | null) =>
  value !== null && value >= 100_000 ? short.format(value) : count(value);

export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function totalTokens(usage: { input_tokens: number | null; output_tokens: number | null }): number | null {
  if (usage.input_tokens === null && usage.output_tokens === null) return null;
  return (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0);
}

export function cost(value: number | null): string {
  if (value === null) return UNKNOWN;
  return `$${(value > 0 && value < 0.095 ? small : cents).format(value)}`;
}

/** A figure that leaves out some calls or runs is a lower bound. */
export const atLeast = (figure: string, partial: boolean) => (partial ? `${figure}+` : figure);

export type Spending = { cost: number | null; cost_estimated: boolean; cost_partial: boolean };

/** A cost from the price table is marked, since the bill may differ. */
export const spent = (usage: Spending) =>
  atLeast(`${usage.cost_estimated ? "≈" : ""}${cost(usage.cost)}`, usage.cost_partial);

/** A rare event never reads as none, nor a near miss as all. */
export function percent(part: number, all: number): string {
  if (all === 0) return UNKNOWN;
  if (part === 0 || part === all) return part === 0 ? "0%" : "100%";
  const share = (100 * part) / all;
  return share < 0.05 ? "<0.1%" : `${Math.min(99.9, share).toFixed(1)}%`;
}

export function duration(ms: number | null): string {
  if (ms === null) return UNKNOWN;
  if (ms > 0 && ms < 1) return "<1ms";
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  if (hours < 24) return `${hours}h ${minutes % 60}m`;
  return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

export function bytes(size: number): string {
  if (size < 1000) return `${size} B`;
  if (size < 999_950) return `${(size / 1e3).toFixed(1)} kB`;
  return size < 999_950_000 ? `${(size / 1e6).toFixed(1)} MB` : `${(size / 1e9).toFixed(1)} GB`;
}

/** A length of time in its largest unit, such as "3 hours". */
export function roughly(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return plural(seconds, "second");
  if (seconds < 3600) return plural(Math.floor(seconds / 60), "minute");
  return seconds < 172_800 ? plural(Math.floor(seconds / 3600), "hour") : plural(Math.floor(seconds / 86_400), "day");
}

export const ago = (ms: number) => (ms < 10_000 ? "just now" : `${roughly(ms)} ago`);

/** The engine's messages begin in lower case, for a terminal. */
export const sentence = (text: string) => text.replace(/^./, (first) => first.toUpperCase()).replace(/[^.?!]$/, "$&.");
