import "./overview.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CalendarX, LayoutDashboard, ShieldAlert } from "lucide-react";
import { useContext, useEffect } from "react";
import { InFrontContext, useClock } from "../../app/context";
import { showList } from "../../app/destinations";
import { adjust, go, usePlace } from "../../app/navigation";
import { PERIOD_QUERIES } from "../../app/place";
import { attempt } from "../../app/toasts";
import { api, asFailure, cancellable } from "../../backend";
import { Button } from "../../components/Button";
import { Histogram } from "../../components/Histogram";
import { PeriodChoice, Report } from "../../components/Report";
import { Empty, Notice, Pending } from "../../components/States";
import type { Overview } from "../../generated/types";
import { plural } from "../../lib/format";
import { Durations, Tiles } from "./Figures";
import { Causes, Groups } from "./Groups";
import { Panel } from "./Panel";
import { SourceHealth } from "./SourceHealth";
import { Waiting } from "./Waiting";

/** Runs leave a period as time passes, without any change to tell of it. */
const AGEING_MS = 60_000;

function Chart({ title, overview, failures }: { title: string; overview: Overview; failures: boolean }) {
  const [first, last] = [overview.histogram[0], overview.histogram.at(-1)];
  const open = async (since: string, until: string, start: string, end: string) => {
    // The outer bars may reach beyond the period, and count only what is inside it.
    let query = `${overview.query}${failures ? " status:failed" : ""}`.trim();
    if (start !== first?.start) query = await api.editQuery(query, "since", [since]);
    if (end !== last?.end) query = await api.editQuery(query, "until", [until]);
    showList({ query });
  };
  return (
    <Panel title={title} value={overview.histogram}>
      {(buckets) => <Histogram buckets={buckets} failures={failures} onRange={(...range) => attempt(open(...range))} />}
    </Panel>
  );
}

function Figures({ overview }: { overview: Overview }) {
  if (overview.totals.runs === 0) {
    const showAll = <Button onPress={() => adjust({ period: "all" })}>Show all time</Button>;
    return <Empty icon={CalendarX} title="No run started in this period" action={showAll} />;
  }
  const prices = (
    <Button look="quiet" onPress={() => go({ screen: "settings", settings: "Prices" })}>
      Prices
    </Button>
  );
  return (
    <>
      <Tiles overview={overview} />
      <Chart title="Runs over time" overview={overview} failures={false} />
      <Chart title="Failure rate over time" overview={overview} failures />
      <Causes overview={overview} />
      <Durations overview={overview} />
      <Groups by="Agent" groups={overview.agents} all={overview.all_agents} />
      <Groups by="Model" groups={overview.models} all={overview.all_models} aside={prices} />
    </>
  );
}

function Filled() {
  const chosen = usePlace().period;
  const { zone } = useClock();
  const query = PERIOD_QUERIES[chosen ?? "week"][1];
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: ["live", "overview", query, zone],
    queryFn: ({ signal }) => cancellable(signal).overview(query),
    enabled: useContext(InFrontContext),
    placeholderData: keepPreviousData,
    refetchInterval: AGEING_MS,
  });
  // Someone who imported old runs should not be met by an empty week.
  const tooOld = chosen === null && data?.totals.runs === 0;
  useEffect(() => {
    if (tooOld) adjust({ period: "all" });
  }, [tooOld]);
  return (
    <>
      <header className="page-header overview-header">
        <h1>Overview</h1>
        <PeriodChoice value={chosen ?? "week"} onChange={(period) => adjust({ period })} />
      </header>
      {data && error && (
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
          <Waiting />
          <SourceHealth />
          {data && <Figures key={data.query} overview={data} />}
          {!data && <Pending what="the figures" error={error} retry={refetch} />}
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
