import type { LucideIcon } from "lucide-react";
import { type ReactNode, useContext, useState } from "react";
import { InFrontContext, useApp } from "../app/context";
import { go } from "../app/navigation";
import { PERIOD_QUERIES, type Period } from "../app/place";
import { Button } from "./Button";
import { Segments } from "./Segments";
import { Empty } from "./States";

/** A screen that sums up the executions, and says what it `shows` while there are none. */
export function Report({ icon, shows, children }: { icon: LucideIcon; shows: string; children: ReactNode }) {
  const [inFront, { has_executions }] = [useContext(InFrontContext), useApp()];
  // It costs nothing until somebody looks.
  const [visited, setVisited] = useState(false);
  if (inFront && !visited) setVisited(true);
  if (has_executions) return visited && children;
  const start = <Button onPress={() => go({ screen: "executions" })}>Get started</Button>;
  return (
    <Empty icon={icon} title="There are no executions yet" action={start}>
      Once there are, this shows {shows}.
    </Empty>
  );
}

export function PeriodChoice(props: { value: Period | null; onChange: (period: Period) => void }) {
  const options = Object.entries(PERIOD_QUERIES).map(([period, [label]]): [Period, string] => [
    period as Period,
    label,
  ]);
  return <Segments label="Period" options={options} {...props} />;
}
