import "../../problems/problems.css";
import "./problem-screen.css";
import { CircleCheck, Siren } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { adjust, go, usePlace } from "../../app/navigation";
import { PERIOD_QUERIES, problemsQuery } from "../../app/place";
import { Button } from "../../components/Button";
import { Form } from "../../components/Form";
import { Option } from "../../components/ListBox";
import { PeriodChoice, Report } from "../../components/Report";
import { SearchField } from "../../components/SearchField";
import { Split } from "../../components/Split";
import { Empty, Pending, Refusal } from "../../components/States";
import { SteadyList } from "../../components/SteadyList";
import { Ago } from "../../components/Time";
import type { ProblemRow } from "../../generated/types";
import { count } from "../../lib/format";
import { isOpen, KindIcon, ProblemTrend, reach, StateBadge } from "../../problems/cells";
import { useProblems } from "../../problems/data";
import { Line } from "../../text/Marked";
import { ProblemPane } from "./ProblemPane";

const ROW_HEIGHT = 60;
const rowId = (id: string) => `problem-${id}`;

type RowProps = { problem: ProblemRow; index: number; total: number; selected: boolean };

function Row({ problem, ...place }: RowProps) {
  return (
    <Option
      id={rowId(problem.id)}
      className="problem-row"
      data-open={isOpen(problem)}
      height={ROW_HEIGHT}
      onClick={() => go({ problem: problem.id })}
      {...place}
    >
      <KindIcon of={problem} />
      <Line text={problem.title} className="title" />
      <span className="row">
        <StateBadge state={problem.state} />
        <Line text={reach(problem)} className="grow" />
        <Ago at={problem.last_seen} short />
      </span>
      <ProblemTrend of={problem} />
    </Option>
  );
}

function Filter({ applied }: { applied: string }) {
  const [typed, setTyped] = useState(applied);
  return (
    <Form className="grow" onSubmit={() => go({ problemFilter: typed.trim(), problem: null })}>
      <SearchField
        aria-label="Only the runs that match"
        placeholder="Filter, such as environment:production"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
    </Form>
  );
}

function Filled() {
  const place = usePlace();
  const { problem: chosen, problemPeriod: period, problemFilter: filter } = place;
  const query = problemsQuery(place);
  const { data, error, refetch, isPlaceholderData } = useProblems(query);
  // What only follows from a problem is shown in its pane.
  const rows = useMemo(() => data?.problems.filter((one) => one.caused_by === null), [data]);
  const showAll = <Button onPress={() => adjust({ problemPeriod: "all", problemFilter: "" })}>Show all time</Button>;
  const first = isPlaceholderData ? undefined : rows?.[0]?.id;
  useEffect(() => {
    if (chosen === null && first) adjust({ problem: first });
  }, [chosen, first]);
  const list = rows && (
    <SteadyList
      key={query}
      label="Problems"
      fresh={rows}
      selected={chosen ?? ""}
      rowHeight={ROW_HEIGHT}
      rowId={rowId}
      onSelect={(row) => adjust({ problem: row.id })}
      empty={
        <Empty icon={CircleCheck} title="No problems" action={query !== PERIOD_QUERIES.all[1] && showAll}>
          {query ? "None of these runs" : "No run"} failed, went into a loop or was left with a tool's error.
        </Empty>
      }
    >
      {(row, index, total) => (
        <Row key={row.id} problem={row} index={index} total={total} selected={row.id === chosen} />
      )}
    </SteadyList>
  );
  return (
    <>
      <header className="page-header problems-header">
        <h1>Problems</h1>
        <PeriodChoice value={period} onChange={(problemPeriod) => adjust({ problemPeriod, problem: null })} />
        <Filter key={filter} applied={filter} />
        <span className="muted" role="status">
          {data && `${count(data.open)} open`}
          {data && rows && rows.length < data.total && `, first ${count(rows.length)} shown`}
        </span>
      </header>
      {list && error && (
        <div className="notices">
          <Refusal error={error} />
        </div>
      )}
      {rows ? (
        <Split
          name="problems"
          label="Width of the list of problems"
          initial={46}
          first={list}
          second={chosen && <ProblemPane key={chosen} id={chosen} query={query} listed={rows} />}
        />
      ) : (
        <Pending what="the problems" error={error} retry={refetch} />
      )}
    </>
  );
}

export function ProblemsScreen() {
  return (
    <Report icon={Siren} shows="their failures, tool errors and loops, grouped by cause">
      <Filled />
    </Report>
  );
}
