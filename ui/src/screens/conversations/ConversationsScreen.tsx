import "./conversations.css";
import { useQuery } from "@tanstack/react-query";
import { MessagesSquare, X } from "lucide-react";
import { useContext, useMemo, useState } from "react";
import { InFrontContext } from "../../app/context";
import { listPlace } from "../../app/destinations";
import { go, usePlace } from "../../app/navigation";
import { api } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Choice } from "../../components/Choice";
import { Link } from "../../components/Link";
import { Split } from "../../components/Split";
import { Empty, Pending } from "../../components/States";
import { shortLabels } from "../../lib/marks";
import { ConversationList } from "./ConversationList";
import { ConversationPane } from "./ConversationPane";
import { nameOf, usePaged } from "./data";

const PAGE_SIZE = 100;

function AgentChoice() {
  const { conversationAgent: agent } = usePlace();
  const { data: agents = [] } = useQuery({
    queryKey: ["live", "conversing agents"],
    queryFn: api.conversingAgents,
    enabled: useContext(InFrontContext),
  });
  const names = agent === null || agents.includes(agent) ? agents : [agent, ...agents];
  return (
    <Choice<string | null>
      label="Agent"
      look="filter"
      value={agent}
      options={[[null, "All agents"], ...names.map((name): [string, string] => [name, name])]}
      onChange={(conversationAgent) => go({ conversationAgent, conversation: null })}
    />
  );
}

function Narrowing({ query }: { query: string }) {
  return (
    <>
      <Link to={listPlace({ query })} className="link line small" title="List these executions">
        {shortLabels(query)}
      </Link>
      <IconButton icon={X} label="Show everyone's conversations" onPress={() => go({ conversationQuery: null })} />
    </>
  );
}

function Conversations({ agent, query }: { agent: string | null; query: string | null }) {
  const list = usePaged(["conversations", agent, query], PAGE_SIZE, async (paging) =>
    query === null
      ? api.conversations(agent, paging)
      : api.conversationsMatching(agent === null ? query : await api.editQuery(query, "agent", [agent]), paging),
  );
  const rows = useMemo(() => list.rows?.map((row) => ({ ...row, id: nameOf(row.key) })), [list.rows]);
  if (list.error || !rows) return <Pending what="the conversations" error={list.error} retry={list.retry} />;
  if (rows.length > 0)
    return <ConversationList fresh={rows} loadMore={list.hasMore && !list.isBusy ? list.loadMore : undefined} />;
  if (query !== null)
    return (
      <Empty
        icon={MessagesSquare}
        title="No conversation matches"
        action={<Button onPress={() => go(listPlace({ query }))}>List the executions</Button>}
      >
        These runs carry no id of a conversation.
      </Empty>
    );
  return (
    <Empty
      icon={MessagesSquare}
      title={agent === null ? "No conversations yet" : "This agent has no conversations"}
      action={
        agent === null ? (
          <Button onPress={() => go({ screen: "sources" })}>Connect a source</Button>
        ) : (
          <Button onPress={() => go({ conversationAgent: null })}>Show all agents</Button>
        )
      }
    >
      Runs appear here when they carry the id of a conversation, such as a thread, a context or a session.
    </Empty>
  );
}

export function ConversationsScreen() {
  const { conversation, conversationAgent, conversationQuery: query } = usePlace();
  const inFront = useContext(InFrontContext);
  const [visited, setVisited] = useState(false);
  if (inFront && !visited) setVisited(true);
  if (!visited) return null;
  return (
    <>
      <header className="page-header">
        <h1>Conversations</h1>
        <AgentChoice />
        {query !== null && <Narrowing query={query} />}
      </header>
      <Split
        name="conversations"
        label="Width of the list of conversations"
        initial={34}
        first={<Conversations key={`${conversationAgent} ${query}`} agent={conversationAgent} query={query} />}
        second={conversation && <ConversationPane key={nameOf(conversation)} conversation={conversation} />}
      />
    </>
  );
}
