import "./inventory.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CalendarX, LoaderCircle, RefreshCw, ScanSearch } from "lucide-react";
import { useContext, useState } from "react";
import { InFrontContext } from "../../app/context";
import { adjust, usePlace } from "../../app/navigation";
import { PERIOD_QUERIES, type Period } from "../../app/place";
import { asFailure, cancellable } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { PeriodChoice, Report } from "../../components/Report";
import { Empty, Notice, Pending } from "../../components/States";
import type { InventoryView } from "../../generated/types";
import { covered, NEWEST } from "../../privacy/coverage";
import { AgentList, agentKey } from "./AgentList";
import { AgentPane } from "./AgentPane";

/** Counting reads every payload, so it is done again on coming back to the screen, and not at each arrival. */
const FRESH_MS = 10_000;

function Agents({ inventory, query }: { inventory: InventoryView; query: string }) {
  const { inventoryAgent } = usePlace();
  const { agents } = inventory;
  const agent = agents.find((each) => agentKey(each) === inventoryAgent) ?? agents[0];
  if (!agent) {
    const showAll = <Button onPress={() => adjust({ inventoryPeriod: "all" })}>Show all time</Button>;
    return <Empty icon={CalendarX} title="No run started in this period" action={showAll} />;
  }
  return (
    <div className="inventory">
      <AgentList agents={agents} chosen={agent} />
      <AgentPane key={agentKey(agent)} agent={agent} query={query} />
    </div>
  );
}

function Filled() {
  const period = usePlace().inventoryPeriod;
  const query = PERIOD_QUERIES[period][1];
  const [wholeOf, setWholeOf] = useState<Period | null>(null);
  const limit = wholeOf === period ? null : NEWEST;
  const { data, error, refetch, isFetching } = useQuery({
    queryKey: ["inventory", query, limit],
    queryFn: ({ signal }) => cancellable(signal).inventory(query, limit),
    enabled: useContext(InFrontContext),
    placeholderData: keepPreviousData,
    staleTime: limit === null ? Number.POSITIVE_INFINITY : FRESH_MS,
  });
  return (
    <>
      <header className="page-header inventory-header">
        <h1>Inventory</h1>
        <PeriodChoice value={period} onChange={(inventoryPeriod) => adjust({ inventoryPeriod })} />
        <span className="grow" />
        <span className="row muted" role="status">
          {isFetching && <LoaderCircle className="spin" />}
          {isFetching ? "Counting…" : data && `From ${covered(data.coverage)}`}
        </span>
        {isFetching && limit === null && <Button onPress={() => setWholeOf(null)}>Stop</Button>}
        {!isFetching && data && data.coverage.read < data.coverage.matching && (
          <Button onPress={() => setWholeOf(period)}>Read all</Button>
        )}
        <IconButton icon={RefreshCw} label="Count again" onPress={() => refetch()} />
      </header>
      {data && error && (
        <div className="notices">
          <Notice tone="error" role="alert">
            These counts are out of date. {asFailure(error).message}
          </Notice>
        </div>
      )}
      {data && <Agents inventory={data} query={query} />}
      {!data && <Pending what="the inventory" error={error} retry={refetch} />}
    </>
  );
}

export function InventoryScreen() {
  return (
    <Report icon={ScanSearch} shows="which personal data each agent handles, and which model providers were sent it">
      <Filled />
    </Report>
  );
}
