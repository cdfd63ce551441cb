import { CloudOff, Lock } from "lucide-react";
import { asFailure } from "../../api";
import { useSources } from "../../app/data";
import { adjust, go, usePlace } from "../../app/navigation";
import { Button } from "../../components/Button";
import { Notice } from "../../components/States";
import { Ago } from "../../components/Time";
import type { QueryError } from "../../generated/types";
import { ListenerProblem } from "../sources/ExporterCard";
import { TROUBLES } from "../sources/troubles";

function QueryFault({ fault }: { fault: QueryError }) {
  // Positions count characters, not UTF-16 units.
  const characters = [...usePlace().query];
  const { start, end, suggestion, message } = fault;
  const fix = () => adjust({ query: characters.toSpliced(start, end - start, suggestion ?? "").join("") });
  return (
    <Notice tone="error" role="alert" action={suggestion !== null && <Button onPress={fix}>Use “{suggestion}”</Button>}>
      {message}
    </Notice>
  );
}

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
          <b>{config.name}</b> cannot be read{problem && ` (${TROUBLES[problem.trouble]})`}.{" "}
          {last_sync_at ? (
            <>
              You see its executions as cached <Ago at={last_sync_at} />.
            </>
          ) : (
            "It has never finished a sync."
          )}
        </p>
      ))}
    </Notice>
  );
}

type Props = { error: unknown; countsError: unknown; searchesProtected: boolean };

export function Notices({ error, countsError, searchesProtected }: Props) {
  const fault = error ? asFailure(error).query : null;
  return (
    <div className="notices">
      {fault && <QueryFault fault={fault} />}
      {!error && countsError !== null && (
        <Notice tone="error">The counts are out of date. {asFailure(countsError).message}</Notice>
      )}
      {searchesProtected && !fault && (
        <Notice tone="info" icon={Lock} role="status">
          Values like this are masked before they are stored, so a search cannot find them. Search for a mask's six
          digits instead, as in <code>fingerprint:3f9a12</code>.
        </Notice>
      )}
      <FailingSources />
      <ListenerProblem />
    </div>
  );
}
