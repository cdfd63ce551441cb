import {
  Bot,
  Cog,
  CornerDownRight,
  Headset,
  LogIn,
  type LucideIcon,
  MessageSquare,
  ScrollText,
  User,
  Wrench,
} from "lucide-react";
import { useState } from "react";
import { useClock } from "../app/context";
import { Markdown } from "../components/Markdown";
import type { Author, MessagePart, MessageView } from "../generated/types";
import { plural } from "../lib/format";
import { Line, Prose } from "../text/Marked";
import { JsonTree } from "./JsonTree";

const ROLES = new Map<string, [string, LucideIcon]>([
  ["system", ["System", ScrollText]],
  ["user", ["User", User]],
  ["assistant", ["Assistant", Bot]],
  ["tool", ["Tool", Wrench]],
  ["input", ["Input", LogIn]],
]);
const AUTHORS: Record<Author, [string, LucideIcon]> = {
  person: ["Person", User],
  agent: ["Agent", Bot],
  operator: ["Operator", Headset],
  platform: ["Platform", Cog],
};
const BATCH = 40;

function Part({ part, markdown }: { part: MessagePart; markdown: boolean }) {
  switch (part.type) {
    case "text":
      return markdown ? <Markdown text={part.text} /> : <Prose text={part.text} />;
    case "reasoning":
      return (
        <details className="muted">
          <summary>Reasoning</summary>
          <Prose text={part.text} />
        </details>
      );
    case "tool_call":
      return (
        <div>
          <div className="row part-title">
            <Wrench /> Calls <Line text={part.name} className="mono" />
            {part.id && <Line text={part.id} className="part-id" />}
          </div>
          {part.arguments && <JsonTree node={part.arguments} />}
        </div>
      );
    case "tool_result":
      return (
        <div>
          <div className="row part-title">
            <CornerDownRight /> Result {part.name && <Line text={part.name} className="mono" />}
            {part.id && <Line text={part.id} className="part-id" />}
          </div>
          <JsonTree node={part.result} />
        </div>
      );
    case "other":
      return <JsonTree node={part.value} />;
  }
}

function Message({ message }: { message: MessageView }) {
  const clock = useClock();
  const author = message.from_platform ? "platform" : message.author;
  const [label, Icon] = author ? AUTHORS[author] : (ROLES.get(message.role) ?? [message.role, MessageSquare]);
  return (
    <li className="message" data-platform={message.from_platform}>
      <span className="avatar">
        <Icon />
      </span>
      <div className="stack grow">
        <div className="row small">
          <Line text={label} className="strong" />
          {message.name && <Line text={message.name} className="muted" />}
          {message.from_platform && <span className="muted">written by the platform, not by a person</span>}
          {message.at && (
            <time className="muted" dateTime={message.at} title={clock.full(message.at)}>
              {clock.second(message.at)}
            </time>
          )}
        </div>
        {message.parts.map((part, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: parts have no id and keep their order
          <Part key={index} part={part} markdown={message.role === "assistant"} />
        ))}
      </div>
    </li>
  );
}

/** A long conversation opens at its end, which is what the step acted on. */
export function Conversation({ messages }: { messages: MessageView[] }) {
  const [shown, setShown] = useState(BATCH);
  const start = Math.max(0, messages.length - shown);
  return (
    <ol className="conversation">
      {start > 0 && (
        <li>
          <button type="button" className="link show-all" onClick={() => setShown(shown * 3)}>
            Show earlier ({plural(start, "message")})
          </button>
        </li>
      )}
      {messages.map(
        (message, index) =>
          // biome-ignore lint/suspicious/noArrayIndexKey: messages have no id and keep their order
          index >= start && <Message key={index} message={message} />,
      )}
    </ol>
  );
}
