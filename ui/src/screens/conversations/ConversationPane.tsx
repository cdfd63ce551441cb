import { useQuery } from "@tanstack/react-query";
import { ListFilter, MessageSquareReply } from "lucide-react";
import { useContext, useState } from "react";
import { Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { InFrontContext } from "../../app/context";
import { adjust, go, usePlace } from "../../app/navigation";
import type { Place } from "../../app/place";
import { api, asFailure } from "../../backend";
import { StatusBadge } from "../../components/Badges";
import { Button, IconButton } from "../../components/Button";
import { Facts } from "../../components/Layout";
import { Segments } from "../../components/Segments";
import { Gone, Pending } from "../../components/States";
import { Time } from "../../components/Time";
import { Cost, Tokens } from "../../components/Usage";
import type { ConversationKey, ConversationView, ExecutionId } from "../../generated/types";
import { count, filedAt } from "../../lib/format";
import { prepareRun } from "../../starts/draft";
import { useNextStart } from "../../starts/NextStart";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { titleOf } from "./ConversationList";
import { Runs } from "./Runs";
import { type Detail, Transcript } from "./Transcript";

/** Fills the Run screen's form, if the source can go on from the latest run. */
function Continue({ latest }: { latest: ExecutionId }) {
  const next = useNextStart(latest);
  if (!next?.conversation) return null;
  const draft = { source: next.again.source, agent: next.again.agent, conversation: next.conversation };
  return (
    <Button icon={MessageSquareReply} onPress={() => prepareRun(draft)}>
      Continue
    </Button>
  );
}

function Header({ view }: { view: ConversationView }) {
  const { row, tokens, query } = view;
  const { first, latest } = row;
  return (
    <Origin execution={first.id}>
      <header className="execution-header">
        <div className="row">
          <h2>
            <Line text={titleOf(row)} />
          </h2>
          <StatusBadge status={latest.status} degraded={latest.degraded} />
          <span className="grow" />
          <Continue latest={latest.id} />
          <IconButton
            icon={ListFilter}
            label="List in Executions"
            onPress={() => go({ screen: "executions", query, execution: null, step: null })}
          />
        </div>
        <Line text={`${first.source} · ${first.conversation_id}`} className="muted" />
        <Facts
          look="strip"
          facts={[
            ["Began", <Time key="began" at={filedAt(first)} />],
            ["Latest run", row.executions > 1 && <Time at={filedAt(latest)} />],
            ["Tokens", <Tokens key="tokens" text={count(tokens)} partial={view.tokens_partial} />],
            ["Cost", <Cost key="cost" of={view} />],
          ]}
        />
      </header>
    </Origin>
  );
}

export function ConversationPane({ conversation }: { conversation: ConversationKey }) {
  const { conversationTab: tab } = usePlace();
  const [detail, setDetail] = useState<Detail>("words");
  const query = useQuery({
    queryKey: ["live", "conversation", conversation],
    queryFn: () => api.conversation(conversation),
    enabled: useContext(InFrontContext),
  });
  const { data: view, error, refetch } = query;
  if (error && asFailure(error).code === "not_found")
    return (
      <Gone
        what="conversation"
        why="Its executions were removed from Watchdesk."
        onBack={() => adjust({ conversation: null })}
      />
    );
  if (!view) return <Pending what="this conversation" error={error} retry={refetch} />;
  return (
    <article className="pane second execution" aria-label="Conversation">
      <Header view={view} />
      <Tabs
        className="pane second tabs"
        selectedKey={tab}
        onSelectionChange={(key) => adjust({ conversationTab: key as Place["conversationTab"] })}
      >
        <div className="conversation-tabs">
          <TabList className="tab-list grow" aria-label="Parts of the conversation">
            <Tab id="transcript" className="tab">
              Transcript
            </Tab>
            <Tab id="executions" className="tab">
              Executions <span className="tab-count">{count(view.row.executions)}</span>
            </Tab>
          </TabList>
          {tab === "transcript" && (
            <Segments
              label="Show in the transcript"
              value={detail}
              options={[
                ["words", "Words"],
                ["all", "With tools and prompts"],
              ]}
              onChange={setDetail}
            />
          )}
        </div>
        <TabPanel id="transcript" className="pane second">
          <Transcript conversation={conversation} detail={detail} />
        </TabPanel>
        <TabPanel id="executions" className="scroll">
          <Runs conversation={conversation} />
        </TabPanel>
      </Tabs>
    </article>
  );
}
