import { atLeast, type Spending, spent } from "../lib/format";

export const PARTIAL_COST = "Partial: the cost of some calls or runs is unknown";
export const PARTIAL_TOKENS = "Partial: the tokens of some calls or runs are unknown";

type Props = { text: string; partial: boolean; why: string };

function Figure({ text, partial, why }: Props) {
  if (!partial) return text;
  return (
    <span title={why}>
      {text} <span className="muted small">partial</span>
    </span>
  );
}

/** These two are for places with room for a word. A table's cell has only the mark and a tooltip. */
export const Cost = ({ of }: { of: Spending }) => (
  <Figure text={spent(of)} partial={of.cost_partial} why={PARTIAL_COST} />
);

export const Tokens = ({ text, partial }: Omit<Props, "why">) => (
  <Figure text={atLeast(text, partial)} partial={partial} why={PARTIAL_TOKENS} />
);
