import "./execution.css";
import { useQuery } from "@tanstack/react-query";
import { MessagesSquare, PanelLeftClose, PanelLeftOpen, StickyNote, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { showConversation } from "../app/destinations";
import { adjust, usePlace } from "../app/navigation";
import type { TabName } from "../app/place";
import { keysOf, useShortcut } from "../app/shortcuts";
import { api, asFailure } from "../backend";
import { IconButton } from "../components/Button";
import { Gone, Pending } from "../components/States";
import type { ExecutionId } from "../generated/types";
import { count } from "../lib/format";
import { RawJson } from "../payload/RawJson";
import { ParkedContent } from "../requests/Parked";
import { Origin } from "../text/MaskChip";
import { About } from "./About";
import { Caveats } from "./Caveats";
import { CompareTab } from "./compare/CompareTab";
import { compareWithLastGood } from "./compare/data";
import { ExecutionMenu } from "./ExecutionMenu";
import { Header, Outcome } from "./Header";
import { LineageTab } from "./lineage/LineageTab";
import { WaitsFor } from "./lineage/WaitsFor";
import { NotesContext, useNotes } from "./Notes";
import { Leaks } from "./Observed";
import { Overview } from "./Overview";
import { isReveal, Reveals, useReveals } from "./Reveals";
import { Trace } from "./trace/Trace";
import { useTrace } from "./trace/useTrace";
import { VisibilityTab } from "./VisibilityTab";

const SELF_SCROLLING: TabName[] = ["trace", "lineage", "compare"];

type Props = { id: ExecutionId; wide: boolean; onWiden: () => void; onClose: () => void };

export function ExecutionPane({ id, wide, onWiden, onClose }: Props) {
  const { tab, step } = usePlace();
  const query = useQuery({ queryKey: ["live", "execution", id], queryFn: () => api.execution(id) });
  const { data: view, error, refetch } = query;
  const trace = useTrace(id);
  const reveals = useReveals(id);
  const notes = useNotes(id, view?.notes ?? []);
  const [rawStep, setRawStep] = useState(false);

  const show = (tab: TabName) => adjust({ tab });
  useShortcut("overview", () => show("overview"));
  useShortcut("trace", () => show("trace"));
  useShortcut("lineage", () => show("lineage"));
  const toConversation = () => view?.conversation && showConversation(view.conversation);
  useShortcut("conversation", toConversation);
  useShortcut("visibility", () => show("visibility"));
  useShortcut("compare", () => show("compare"));
  useShortcut("compareGood", () => compareWithLastGood(id));
  useShortcut("about", () => show("about"));
  useShortcut("reveals", () => show("reveals"));
  useShortcut("raw", () =>
    tab === "trace" && step !== null ? setRawStep(!rawStep) : show(tab === "raw" ? "overview" : "raw"),
  );
  useShortcut("nextError", () => trace.findError(false));
  useShortcut("previousError", () => trace.findError(true));
  useShortcut("find", trace.startSearch);
  useShortcut("widen", onWiden);
  useShortcut("wrappers", trace.toggleWrappers);
  const noted = tab === "trace" ? step : null;
  function addNote() {
    if (noted === null) show("overview");
    setRawStep(false);
    notes.begin(noted);
  }
  useShortcut("note", addNote);

  if (error && asFailure(error).code === "not_found")
    return <Gone what="execution" why="It was removed from Watchdesk." onBack={onClose} />;
  if (!view) return <Pending what="this execution" error={error} retry={refetch} />;

  const tabs: [TabName, string, number?][] = [
    ["overview", "Overview"],
    ["trace", "Trace", view.summary.step_count],
    ["lineage", "Lineage"],
    ["visibility", "Input visibility", view.annotations.length + view.observed.all_values],
    ["compare", "Compare"],
    ["about", "About"],
    ["reveals", "Reveals", reveals.data?.next === null ? reveals.data.entries.filter(isReveal).length : 0],
    ["raw", "Raw"],
  ];
  const panels: Record<TabName, ReactNode> = {
    overview: <Overview view={view} onStep={trace.showStep} />,
    trace: <Trace trace={trace} steps={view.summary.step_count} raw={rawStep} onRaw={setRawStep} />,
    lineage: <LineageTab id={id} />,
    visibility: <VisibilityTab view={view} onStep={trace.showStep} />,
    compare: <CompareTab run={view.summary} />,
    about: <About view={view} />,
    reveals: <Reveals id={id} />,
    raw: <RawJson id={id} step={null} />,
  };
  return (
    <Origin execution={id}>
      <article className="pane second execution" aria-label="Execution" data-tab={tab}>
        <Header view={view}>
          {view.conversation && (
            <IconButton
              icon={MessagesSquare}
              label="Open its conversation"
              keys={keysOf("conversation")}
              onPress={toConversation}
            />
          )}
          <IconButton
            icon={StickyNote}
            label={noted === null ? "Add a note or a label" : "Add a note or a label to the step"}
            keys={keysOf("note")}
            onPress={addNote}
          />
          <ExecutionMenu view={view} />
          <IconButton
            icon={wide ? PanelLeftOpen : PanelLeftClose}
            label={wide ? "Show the list" : "Hide the list"}
            keys={keysOf("widen")}
            onPress={onWiden}
          />
          <IconButton icon={X} label="Close the execution" keys={keysOf("close")} onPress={onClose} />
        </Header>
        <Caveats summary={view.summary} />
        <Outcome view={view} brief={tab !== "overview"} onStep={trace.showStep} />
        <Leaks leaks={view.summary.leak_count} onTab={tab === "visibility"} />
        <WaitsFor runs={view.waits_for} />
        <Tabs className="pane second tabs" selectedKey={tab} onSelectionChange={(key) => show(key as TabName)}>
          <TabList className="tab-list" aria-label="Parts of the execution">
            {tabs
              .filter(([name]) => name !== "lineage" || view.has_lineage || tab === name)
              .map(([name, label, size]) => (
                <Tab key={name} id={name} className="tab">
                  {label}
                  {size ? <span className="tab-count">{count(size)}</span> : null}
                </Tab>
              ))}
          </TabList>
          <TabPanel key={tab} id={tab} className={SELF_SCROLLING.includes(tab) ? "pane second" : "scroll"}>
            {tab === "overview" && !view.waiting_on && <ParkedContent execution={id} />}
            <NotesContext value={notes}>{panels[tab]}</NotesContext>
          </TabPanel>
        </Tabs>
      </article>
    </Origin>
  );
}
