import "./filters.css";
import "./list.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Fingerprint } from "lucide-react";
import { useContext, useState } from "react";
import { InFrontContext, useApp } from "../../app/context";
import { openDialog } from "../../app/dialogs";
import { adjust, go, usePlace } from "../../app/navigation";
import { keysOf, useShortcut } from "../../app/shortcuts";
import { asFailure, cancellable } from "../../backend";
import { Histogram } from "../../charts/Histogram";
import { IconButton } from "../../components/Button";
import { DateFilter } from "../../components/DateFilter";
import { Split } from "../../components/Split";
import { Contained } from "../../components/States";
import { ExecutionPane } from "../../execution/ExecutionPane";
import { useHeld } from "../../lib/hooks";
import { QueryBox } from "../../query/QueryBox";
import { SourceDialog } from "../../sources/SourceDialog";
import { columnLayout, useColumns } from "./columns";
import { ExecutionList, LIST_ID } from "./ExecutionList";
import { setDates } from "./editQuery";
import { FacetFilters } from "./FacetFilters";
import { ListMenu } from "./ListMenu";
import { MoreFilters } from "./MoreFilters";
import { Notices } from "./Notices";
import { useExecutions } from "./useExecutions";
import { Views } from "./Views";
import { Welcome } from "./Welcome";
import { WhatStandsOut } from "./WhatStandsOut";

function Browser() {
  const { query, execution } = usePlace();
  const list = useExecutions();
  const counted = useQuery({
    queryKey: ["live", "counts", query, list.asOf],
    queryFn: ({ signal }) => cancellable(signal).counts(query, list.asOf),
    enabled: useContext(InFrontContext) && list.asOf !== null,
    placeholderData: keepPreviousData,
  });
  const counts = useHeld(counted.data);
  const current = counted.isPlaceholderData ? undefined : counted.data;
  const invalid = list.error !== null && asFailure(list.error).code === "bad_query";
  const columns = useColumns();
  const [wide, setWide] = useState(false);

  function close() {
    adjust({ execution: null, step: null });
    setWide(false);
    requestAnimationFrame(() => document.getElementById(LIST_ID)?.focus());
  }
  useShortcut("close", close);
  const findByValue = () => openDialog({ type: "find", value: "" });
  useShortcut("findByValue", findByValue);

  return (
    <>
      <header className="page-header toolbar">
        <Views />
        <QueryBox
          label="Search executions"
          placeholder="Search, or filter like status:failed since:7d"
          query={query}
          invalid={invalid}
          onChange={(typed) => adjust({ query: typed })}
          onClear={() => go({ query: "" })}
          results={LIST_ID}
        />
        <IconButton icon={Fingerprint} label="Find by value" keys={keysOf("findByValue")} onPress={findByValue} />
        <FacetFilters facets={counts?.facets ?? []} current={current !== undefined} invalid={invalid} />
        <MoreFilters />
        <DateFilter since={counts?.since ?? null} until={counts?.until ?? null} onChange={setDates} />
        <ListMenu asOf={list.asOf} />
      </header>
      <Notices
        error={list.error}
        countsError={counted.error}
        searchesProtected={counts?.searches_protected ?? false}
        matches={current ? current.total + current.newer : 0}
      />
      <Split
        name="executions"
        label="Width of the list"
        initial={33}
        covered={wide && execution !== null}
        first={
          <div className="pane second list-pane" {...columnLayout(columns)}>
            <Histogram buckets={counts?.histogram ?? []} query={query} onRange={setDates} />
            <WhatStandsOut />
            <ExecutionList list={list} total={counts?.total ?? null} counts={current} />
          </div>
        }
        second={
          execution && (
            <Contained key={execution} what="this execution">
              <ExecutionPane id={execution} wide={wide} onWiden={() => setWide(!wide)} onClose={close} />
            </Contained>
          )
        }
      />
    </>
  );
}

export function ExecutionsScreen() {
  // The form is kept here, so that a first execution does not close it half filled.
  const [connecting, setConnecting] = useState(false);
  return (
    <>
      {useApp().has_executions ? <Browser /> : <Welcome onConnect={() => setConnecting(true)} />}
      {connecting && <SourceDialog onClose={() => setConnecting(false)} />}
    </>
  );
}
