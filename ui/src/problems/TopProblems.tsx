import "./problems.css";
import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { StandsOut } from "../analysis/StandsOut";
import { problemPlace } from "../app/destinations";
import { Link } from "../components/Link";
import { Refusal } from "../components/States";
import { Ago } from "../components/Time";
import type { ProblemList, ProblemRow } from "../generated/types";
import { count } from "../lib/format";
import { Line } from "../text/Marked";
import { isOpen, KindIcon, ProblemTrend, reach, StateBadge } from "./cells";
import { useProblems } from "./data";

const SHOWN = 3;

function Row({ problem, query }: { problem: ProblemRow; query: string }) {
  return (
    <li className="top-problem">
      <KindIcon of={problem} />
      <Link className="line problem-title" title={problem.title} to={problemPlace(problem.id, query)}>
        <Line text={problem.title} />
      </Link>
      <StateBadge state={problem.state} />
      <span className="row muted small">
        <Line text={reach(problem)} />
        <span className="since">
          · first <Ago at={problem.first_seen_ever} short />, last <Ago at={problem.last_seen} short />
        </span>
      </span>
      <ProblemTrend of={problem} />
      <div className="findings-line">
        <StandsOut query={problem.query} brief />
      </div>
    </li>
  );
}

/** The open problems with the most runs among the matches of `query`. */
export function TopProblems({ query }: { query: string }) {
  const { data, error } = useProblems(query);
  // No row moves under a click.
  const [held, setHeld] = useState<ProblemList | undefined>();
  const list = held ?? data;
  const top = list?.problems.filter((one) => one.caused_by === null && isOpen(one)).slice(0, SHOWN) ?? [];
  return (
    <section
      className="card panel section top-problems"
      aria-label="Problems"
      onPointerEnter={() => setHeld(top.length > 0 ? data : undefined)}
      onPointerLeave={() => setHeld(undefined)}
      onClick={() => setHeld(undefined)}
      onKeyDown={() => setHeld(undefined)}
    >
      <header>
        <h2>Problems</h2>
        {list && list.total > 0 && (
          <Link to={problemPlace(null, query)}>{list.open > SHOWN ? `All ${count(list.open)} open` : "Show all"}</Link>
        )}
      </header>
      <Refusal error={error} />
      {!list && !error && <p className="muted">Looking…</p>}
      {list && top.length === 0 && (
        <p className="row muted">
          <CircleCheck /> No open problem in this period.
        </p>
      )}
      <ul>
        {top.map((problem) => (
          <Row key={problem.id} problem={problem} query={query} />
        ))}
      </ul>
    </section>
  );
}
