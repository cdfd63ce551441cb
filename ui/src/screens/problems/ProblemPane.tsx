import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Check, ClipboardCopy, EyeOff, Link as LinkIcon, Undo2 } from "lucide-react";
import { useContext, useState } from "react";
import { StandsOut } from "../../analysis/StandsOut";
import { InFrontContext, useClock } from "../../app/context";
import { copyLink, copyReport, showList } from "../../app/destinations";
import { adjust, usePlace } from "../../app/navigation";
import { api, asFailure, cancellable } from "../../backend";
import { Button, IconButton, OnwardButton } from "../../components/Button";
import { Facts, Section } from "../../components/Layout";
import { Link } from "../../components/Link";
import { Gone, Notice, Pending } from "../../components/States";
import { Ago, Time } from "../../components/Time";
import { Cost } from "../../components/Usage";
import type { ExecutionId, ProblemRow, ProblemVerdict } from "../../generated/types";
import { count, plural } from "../../lib/format";
import { isOpen, KindIcon, StateBadge } from "../../problems/cells";
import { Line, Marked } from "../../text/Marked";
import { type Decision, VerdictDialog } from "./VerdictDialog";

function Figures({ problem }: { problem: ProblemRow }) {
  const { runs, failed, users, wasted_cost: cost } = problem;
  const parts = [failed > 0 && `${count(failed)} failed`, runs > failed && `${count(runs - failed)} degraded`];
  const wasted = { cost, cost_estimated: problem.wasted_cost_estimated, cost_partial: problem.wasted_cost_partial };
  return (
    <Facts
      look="strip"
      facts={[
        ["Runs", parts.filter(Boolean).join(", ")],
        ["Users", users > 0 && count(users)],
        ["Agent", problem.agents.join(", ") || null],
        ["First seen", <Time key="first" at={problem.first_seen_ever} />],
        ["Last seen", <Ago key="last" at={problem.last_seen} />],
        ["Wasted cost", cost !== null && <Cost key="cost" of={wasted} />],
      ]}
    />
  );
}

function Said({ verdict: { state, author, at, note }, isBack }: { verdict: ProblemVerdict; isBack: boolean }) {
  return (
    <Notice tone={isBack ? "warning" : "info"}>
      {state === "ignored" ? "Ignored" : "Resolved"} by <b>{author}</b>, <Time at={at} />
      {isBack && ", and back since"}. {note && <Marked text={note} />}
    </Notice>
  );
}

function Related({ title, problems }: { title: string; problems: ProblemRow[] }) {
  const { problemPeriod, problemFilter } = usePlace();
  if (problems.length === 0) return null;
  return (
    <Section title={title}>
      <ul className="problem-related">
        {problems.map((one) => (
          <li key={one.id} className="row">
            <KindIcon of={one} />
            <Link className="link line" to={{ screen: "problems", problem: one.id, problemPeriod, problemFilter }}>
              <Line text={one.title} />
            </Link>
            <span className="muted small">{plural(one.runs, "run")}</span>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function ProblemPane({ id, query, listed }: { id: ExecutionId; query: string; listed: ProblemRow[] }) {
  const [deciding, setDeciding] = useState<Decision | null>(null);
  const { data, error, refetch } = useQuery({
    queryKey: ["live", "problem", id, query, useClock().zone],
    queryFn: ({ signal }) => cancellable(signal).problem(id, query),
    enabled: useContext(InFrontContext),
    placeholderData: keepPreviousData,
  });
  if (error && asFailure(error).code === "not_found")
    return <Gone what="problem" why="None of the stored runs has it." onBack={() => adjust({ problem: null })} />;
  if (!data) return <Pending what="the problem" error={error} retry={refetch} />;
  const { problem, cause, effects } = data;
  const { example, verdict } = problem;
  const isAlike = ({ kind, tool, error }: ProblemRow) =>
    kind === "tool_error" && problem.kind === kind && tool !== problem.tool && error !== "" && error === problem.error;
  return (
    <div className="scroll">
      <section className="sections problem-pane" aria-label="Problem">
        <div className="stack">
          <h2>
            <Marked text={problem.title} /> <StateBadge state={problem.state} />
          </h2>
          <Figures problem={problem} />
          {verdict && <Said verdict={verdict} isBack={problem.state === "back_again"} />}
          <div className="row problem-actions">
            {example && (
              <OnwardButton
                look="primary"
                onPress={() => {
                  const { execution, step } = example;
                  showList({ query: problem.query });
                  adjust({ execution, step, tab: step === null ? "overview" : "trace" });
                }}
              >
                Open an example
              </OnwardButton>
            )}
            <Button onPress={() => showList({ query: problem.query })}>List the runs</Button>
            <span className="grow" />
            {isOpen(problem) && (
              <>
                <Button icon={Check} onPress={() => setDeciding("resolve")}>
                  Resolve…
                </Button>
                <Button icon={EyeOff} onPress={() => setDeciding("ignore")}>
                  Ignore…
                </Button>
              </>
            )}
            {!isOpen(problem) && verdict && (
              <Button icon={Undo2} onPress={() => setDeciding("reopen")}>
                Reopen…
              </Button>
            )}
            <IconButton
              icon={ClipboardCopy}
              label="Copy a report"
              onPress={() => copyReport(api.problemReport(id, query))}
            />
            <IconButton icon={LinkIcon} label="Copy the link" onPress={() => copyLink(problem.link)} />
          </div>
        </div>
        <Section title="What stands out">
          <StandsOut query={problem.query} />
        </Section>
        <Related title="It follows from" problems={cause ? [cause] : []} />
        <Related title="It led to" problems={effects} />
        <Related title="The same error in other tools" problems={listed.filter(isAlike)} />
      </section>
      {deciding && <VerdictDialog id={id} decision={deciding} onClose={() => setDeciding(null)} />}
    </div>
  );
}
