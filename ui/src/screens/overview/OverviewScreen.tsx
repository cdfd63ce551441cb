import "./overview.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CalendarX, LayoutDashboard, ShieldAlert } from "lucide-react";
import { useContext, useEffect } from "react";
import { InFrontContext, useClock } from "../../app/context";
import { showList } from "../../app/destinations";
import { adjust, go, usePlace } from "../../app/navigation";
import { PERIOD_QUERIES, type Period } from "../../app/place";
import { attempt } from "../../app/toasts";
import { api, asFailure, cancellable } from "../../backend";
import { Histogram } from "../../charts/Histogram";
import { Button } from "../../components/Button";
import { PeriodChoice, Report } from "../../components/Report";
import { Empty, Notice, Pending } from "../../components/States";
import type { Overview } from "../../generated/types";
import { plural } from "../../lib/format";
import { TopProblems } from "../../problems/TopProblems";
import { QueryBox } from "../../query/QueryBox";
import { QueryFault } from "../../query/QueryFault";
import { Breakdown } from "./Breakdown";
import { Durations, Tiles } from "./Figures";
import { AGEING_MS, Panel } from "./Panel";
import { SourceHealth } from "./SourceHealth";
import { Waiting } from "./Waiting";

function Chart({ title, overview, isRate }: { title: string; overview: Overview; isRate: boolean }) {
  const [first, last] = [overview.histogram[0], overview.histogram.at(-1)];
  const open = async (since: string, until: string, start: string, end: string) => {
    // The outer bars may reach beyond the period, and count only what is inside it.
    let query = `${overview.query}${isRate ? " status:failed,degraded" : ""}`.trim();
    if (start !== first?.start) query = await api.editQuery(query, "since", [since]);
    if (end !== last?.end) query = await api.editQuery(query, "until", [until]);
    showList({ query });
  };
  return (
    <Panel title={title} value={overview.histogram}>
      {(buckets) => (
        <Histogram
          buckets={buckets}
          query={overview.query}
          isRate={isRate}
          onRange={(...range) => attempt(open(...range))}
        />
      )}
    </Panel>
  );
}

function Figures({ overview }: { overview: Overview }) {
  const { period, overviewQuery } = usePlace();
  if (overview.totals.runs === 0) {
    const showAll = period !== "all" && <Button onPress={() => adjust({ period: "all" })}>Show all time</Button>;
    const title = overviewQuery.trim() ? "No run of this period matches" : "No run started in this period";
    return <Empty icon={CalendarX} title={title} action={showAll} />;
  }
  return (
    <>
      <TopProblems query={overview.query} />
      <Tiles overview={overview} />
      <Chart title="Runs over time" overview={overview} isRate={false} />
      <Chart title="Failure rate over time" overview={overview} isRate />
    </>
  );
}

/** A query that has a time of its own is not cut to the chosen period. */
const HAS_TIME = /(^|\s)(since|until):/i;

function Filled() {
  const { period: chosen, overviewQuery: typed } = usePlace();
  const { zone } = useClock();
  const period = HAS_TIME.test(typed) ? "" : PERIOD_QUERIES[chosen ?? "week"][1];
  // An unclosed quote would swallow a period that came after it.
  const query = (typed.split('"').length % 2 === 0 ? `${period} ${typed}` : `${typed.trim()} ${period}`).trim();
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: ["live", "overview", query, zone],
    queryFn: ({ signal }) => cancellable(signal).overview(query),
    enabled: useContext(InFrontContext),
    placeholderData: keepPreviousData,
    refetchInterval: AGEING_MS,
  });
  const fault = error ? asFailure(error).query : null;
  const setQuery = (overviewQuery: string) => adjust({ overviewQuery });
  async function choosePeriod(period: Period) {
    const timeless = await api.editQuery(await api.editQuery(typed, "since", []), "until", []);
    adjust({ period, overviewQuery: timeless });
  }
  // Someone who imported old runs should not be met by an empty week.
  const tooOld = chosen === null && typed === "" && !isPlaceholderData && data?.totals.runs === 0;
  useEffect(() => {
    if (tooOld) adjust({ period: "all" });
  }, [tooOld]);
  return (
    <>
      <header className="page-header overview-header">
        <h1>Overview</h1>
        <QueryBox
          label="Filter the overview"
          placeholder="Filter, like agent:support environment:production"
          query={typed}
          invalid={Boolean(fault)}
          onChange={setQuery}
          onClear={() => go({ overviewQuery: "" })}
        />
        <PeriodChoice
          value={HAS_TIME.test(typed) ? null : (chosen ?? "week")}
          onChange={(to) => attempt(choosePeriod(to))}
        />
      </header>
      {fault && (
        <div className="notices">
          <QueryFault fault={fault} query={query} onFix={(fixed) => setQuery(fixed.replace(period, "").trim())} />
        </div>
      )}
      {data && error && !fault && (
        <div className="notices">
          <Notice tone="error" role="alert" action={<Button onPress={() => refetch()}>Try again</Button>}>
            These figures are out of date. {asFailure(error).message}
          </Notice>
        </div>
      )}
      {data && data.leaks > 0 && (
        <section className="notices" aria-label="Leaks">
          <Notice
            tone="error"
            icon={ShieldAlert}
            action={<Button onPress={() => showList({ query: data.leaks_query })}>Show them</Button>}
          >
            <b>{plural(data.leaks, "run")} with a leak.</b> A model was sent a value that was declared pseudonymized or
            forbidden.
          </Notice>
        </section>
      )}
      <div className="scroll">
        <div className="overview" aria-busy={isPlaceholderData}>
          {data && <Figures key={data.query} overview={data} />}
          {!data && !fault && <Pending what="the figures" error={error} retry={refetch} />}
          <Waiting />
          {data && data.totals.runs > 0 && (
            <>
              <Durations key={data.query} overview={data} />
              <Breakdown query={data.query} />
            </>
          )}
          <SourceHealth />
        </div>
      </div>
    </>
  );
}

export function OverviewScreen() {
  return (
    <Report icon={LayoutDashboard} shows="what waits for you, what fails and what it costs">
      <Filled />
    </Report>
  );
}
