import { type ReactNode, useState } from "react";
import { Section } from "../components/Layout";
import { Segments } from "../components/Segments";
import type { JsonNode, Payload } from "../generated/types";
import { Conversation } from "./Conversation";
import { JsonTree } from "./JsonTree";

type View = "messages" | "tree";

type Props = {
  title: string;
  payload: Payload | null;
  /** Treatment badges stand in the tree, so an annotated payload opens there. */
  annotated?: boolean;
  children?: ReactNode;
};

export function PayloadSection({ title, payload, annotated = false, children }: Props) {
  const [chosen, setChosen] = useState<View | null>(null);
  if (!payload) return null;
  const view = chosen ?? (annotated ? "tree" : "messages");
  const toggle = (
    <Segments
      label={`${title} as`}
      value={view}
      options={[
        ["messages", "Messages"],
        ["tree", "Tree"],
      ]}
      onChange={setChosen}
    />
  );
  return (
    <Section title={title} aside={payload.messages && toggle}>
      {payload.messages && view === "messages" ? (
        <Conversation messages={payload.messages} />
      ) : (
        <JsonTree node={payload.tree} />
      )}
      {children}
    </Section>
  );
}

export function TreeSection({ title, node }: { title: string; node: JsonNode | null }) {
  return (
    node && (
      <Section title={title}>
        <JsonTree node={node} />
      </Section>
    )
  );
}
