import { CloudOff, Fingerprint, Lock } from "lucide-react";
import { forgetSearch, useSources } from "../../app/data";
import { openDialog } from "../../app/dialogs";
import { adjust, go, usePlace } from "../../app/navigation";
import { asFailure } from "../../backend";
import { Button } from "../../components/Button";
import { Notice } from "../../components/States";
import { Ago } from "../../components/Time";
import { plural } from "../../lib/format";
import { heldValue } from "../../privacy/holders";
import { QueryFault } from "../../query/QueryFault";
import { ArrivalsNotice } from "../../sources/Arrivals";
import { ListenerProblem } from "../../sources/ExporterCard";
import { ERROR_KINDS } from "../../sources/errorKinds";

function FailingSources() {
  const failing = useSources().data?.fetched.filter((source) => source.health === "failing") ?? [];
  if (failing.length === 0) return null;
  return (
    <Notice
      tone="warning"
      icon={CloudOff}
      role="status"
      action={<Button onPress={() => go({ screen: "sources" })}>See why</Button>}
    >
      {failing.map(({ config, problem, last_sync_at }) => (
        <p key={config.name}>
          <b>{config.name}</b> cannot be read{problem && ` (${ERROR_KINDS[problem.trouble]})`}.{" "}
          {last_sync_at ? (
            <>
              You see its executions as they were <Ago at={last_sync_at} />.
            </>
          ) : (
            "It has never finished a sync."
          )}
        </p>
      ))}
    </Notice>
  );
}

function ProtectedSearch() {
  const { query } = usePlace();
  function find() {
    forgetSearch(query);
    openDialog({ type: "find", value: query.trim().replace(/^"(.*)"$/, "$1") });
  }
  return (
    <Notice tone="info" icon={Lock} role="status" action={<Button onPress={find}>Find by value…</Button>}>
      Values like this are masked before they are stored, so a search cannot find them. An investigator can find them by
      value.
    </Notice>
  );
}

function Holders({ executions }: { executions: number }) {
  const fingerprint = heldValue(usePlace().query);
  if (fingerprint === null || executions === 0) return null;
  const erase = () => openDialog({ type: "erase", target: { type: "found", fingerprint, executions } });
  return (
    <Notice tone="info" icon={Fingerprint} role="status" action={<Button onPress={erase}>Erase all…</Button>}>
      The masked value <code>{fingerprint.slice(0, 6)}</code> is in {plural(executions, "execution")}.
    </Notice>
  );
}

type Props = { error: unknown; countsError: unknown; searchesProtected: boolean; matches: number };

export function Notices({ error, countsError, searchesProtected, matches }: Props) {
  const { query } = usePlace();
  const fault = error ? asFailure(error).query : null;
  return (
    <div className="notices">
      {fault && <QueryFault fault={fault} query={query} onFix={(fixed) => adjust({ query: fixed })} />}
      {!error && countsError !== null && (
        <Notice tone="error">The counts are out of date. {asFailure(countsError).message}</Notice>
      )}
      {searchesProtected && !fault && <ProtectedSearch />}
      <Holders executions={matches} />
      <FailingSources />
      <ListenerProblem />
      <ArrivalsNotice />
    </div>
  );
}
