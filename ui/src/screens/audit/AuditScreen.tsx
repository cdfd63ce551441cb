import "./audit.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Download, ShieldCheck, X } from "lucide-react";
import { useContext, useState } from "react";
import { InFrontContext, useClock } from "../../app/context";
import { go, usePlace } from "../../app/navigation";
import { toast, toastFailure } from "../../app/toasts";
import { api, host } from "../../backend";
import { Button } from "../../components/Button";
import { Choice } from "../../components/Choice";
import { DateFilter } from "../../components/DateFilter";
import { DropMenu, Item } from "../../components/Menu";
import { SearchField } from "../../components/SearchField";
import { Notice } from "../../components/States";
import type { Action, AuditFilter, Verification } from "../../generated/types";
import { count, sentence } from "../../lib/format";
import { useHeld } from "../../lib/hooks";
import { ACTIONS } from "../../lib/words";
import { AuditList } from "./AuditList";

const entries = (number: number) => `${count(number)} ${number === 1 ? "entry" : "entries"}`;

function ExecutionBox({ value, onChange }: { value: string | null; onChange: (value: string | null) => void }) {
  const [typed, setTyped] = useState<string | null>(null);
  function submit(text: string | null) {
    if (text !== null) onChange(text.trim() || null);
    setTyped(null);
  }
  const text = typed ?? value ?? "";
  return (
    <SearchField
      aria-label="Filter by execution"
      placeholder="An execution's id, then Enter"
      value={text}
      onChange={(event) => setTyped(event.target.value)}
      onBlur={() => submit(typed)}
      onKeyDown={(event) => event.key === "Enter" && submit(typed)}
    >
      {text && <Button look="quiet" icon={X} aria-label="Any execution" onPress={() => submit("")} />}
    </SearchField>
  );
}

function Export({ filter }: { filter: AuditFilter }) {
  const save = useMutation({
    mutationFn: (csv: boolean) => host.exportAudit(filter, csv),
    onError: toastFailure,
    onSuccess: (written) => written !== null && toast.set({ tone: "info", text: `Exported ${entries(written)}.` }),
  });
  const button = (
    <Button icon={Download} isPending={save.isPending}>
      Export
    </Button>
  );
  return (
    <DropMenu button={button}>
      <Item icon={Download} label="These entries as CSV" onAction={() => save.mutate(true)} />
      <Item icon={Download} label="These entries as JSON Lines" onAction={() => save.mutate(false)} />
    </DropMenu>
  );
}

function Verdict({ verdict, onClose }: { verdict: Verification; onClose: () => void }) {
  const { head, fault } = verdict;
  const dismiss = <Button look="quiet" icon={X} aria-label="Dismiss" onPress={onClose} />;
  if (fault !== null) {
    return (
      <Notice tone="error" role="alert" action={dismiss}>
        <b>The chain is broken.</b> {sentence(fault)}
      </Notice>
    );
  }
  return (
    <Notice tone="ok" role="status" action={dismiss}>
      <b>The chain is whole: {entries(verdict.entries)}.</b>{" "}
      {head && (
        <>
          Note its last hash elsewhere, to prove later that the log was not rewritten:
          <code className="line">{head}</code>
        </>
      )}
    </Notice>
  );
}

export function AuditScreen() {
  const { audit: filter } = usePlace();
  const { zone } = useClock();
  const change = (part: Partial<AuditFilter>) => go({ audit: { ...filter, ...part } });
  const { data: latest } = useQuery({
    queryKey: ["status", "audit", filter, zone],
    queryFn: () => api.audit(filter, null, 1),
    enabled: useContext(InFrontContext),
    // Other programs write to the log too.
    staleTime: 0,
    refetchInterval: 5000,
  });
  const actors = useHeld(latest?.actors) ?? [];
  const verify = useMutation({ mutationFn: api.verifyAudit, onError: toastFailure });
  return (
    <>
      <header className="page-header toolbar audit-toolbar">
        <h1>Audit</h1>
        <ExecutionBox value={filter.execution} onChange={(execution) => change({ execution })} />
        <Choice<string | null>
          label="Person"
          look="filter"
          value={filter.actor}
          options={[[null, "Anyone"], ...actors.map((actor): [string, string] => [actor, actor])]}
          onChange={(actor) => change({ actor })}
        />
        <Choice<Action | null>
          label="Action"
          look="filter"
          value={filter.action}
          options={[[null, "Any action"], ...(Object.entries(ACTIONS) as [Action, string][])]}
          onChange={(action) => change({ action })}
        />
        <DateFilter
          since={filter.since}
          until={filter.until}
          onChange={(since, until) => change({ since: since || null, until: until || null })}
        />
        <Button icon={ShieldCheck} isPending={verify.isPending} onPress={() => verify.mutate()}>
          Verify chain
        </Button>
        <Export filter={filter} />
      </header>
      <div className="notices">{verify.data && <Verdict verdict={verify.data} onClose={verify.reset} />}</div>
      <AuditList key={JSON.stringify(filter)} filter={filter} newest={latest?.entries[0]?.seq ?? 0} />
    </>
  );
}
