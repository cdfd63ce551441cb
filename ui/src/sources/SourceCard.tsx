import {
  CircleCheck,
  CirclePlay,
  CircleX,
  Clock,
  type LucideIcon,
  Pause,
  Pencil,
  Play,
  RefreshCw,
  Trash2,
} from "lucide-react";
import { useState } from "react";
import { useMayTry } from "../access/roles";
import { useClock } from "../app/context";
import { refreshStatus } from "../app/data";
import { showList } from "../app/destinations";
import { attempt } from "../app/toasts";
import { api } from "../backend";
import { Button, IconButton } from "../components/Button";
import { Facts } from "../components/Layout";
import { Ago } from "../components/Time";
import type { FetchedSource, Health, Status } from "../generated/types";
import { count, plural, roughly } from "../lib/format";
import { useNow } from "../lib/hooks";
import { prepareRun } from "../starts/draft";
import { Line } from "../text/Marked";
import { Problem } from "./Problem";
import { RemoveDialog } from "./RemoveDialog";
import { SourceDialog, useSourceKinds } from "./SourceDialog";

const HEALTH: Record<Health, [label: string, icon: LucideIcon, colour: Status]> = {
  new: ["First sync", Clock, "running"],
  ok: ["Healthy", CircleCheck, "completed"],
  failing: ["Failing", CircleX, "failed"],
  paused: ["Paused", Pause, "cancelled"],
};

export function HealthBadge({ health }: { health: Health }) {
  const [label, Icon, colour] = HEALTH[health];
  return (
    <span className="status" data-status={colour}>
      <Icon />
      {label}
    </span>
  );
}

export const showExecutionsOf = (name: string) =>
  attempt(api.editQuery("", "source", [name]).then((query) => showList({ query })));

export function ExecutionsLink({ name, executions }: { name: string; executions: number }) {
  return executions === 0 ? (
    "None yet"
  ) : (
    <button type="button" className="link" onClick={() => showExecutionsOf(name)}>
      {plural(executions, "execution")}
    </button>
  );
}

export function SourceCard({ source }: { source: FetchedSource }) {
  const { config, health, problem, progress, executions, last_sync_at, failing_since, next_attempt_at, loaded_since } =
    source;
  const { name } = config;
  const [clock, now] = [useClock(), useNow()];
  const [dialog, setDialog] = useState<"edit" | "remove" | null>(null);
  const kind = useSourceKinds().data?.find((each) => each.kind === config.kind);
  const mayPause = useMayTry();
  const paused = health === "paused";
  const wait = next_attempt_at ? Date.parse(next_attempt_at) - now : 0;
  const run = (command: Promise<void>) => attempt(command).then(refreshStatus);
  const older = loaded_since && (
    <>
      <span title={clock.full(loaded_since)}>Since {clock.day(loaded_since)}</span>{" "}
      {!paused && (
        <button type="button" className="link" onClick={() => run(api.loadOlder(name))}>
          Load older runs
        </button>
      )}
    </>
  );
  return (
    <section className="card stack" aria-label={`Source ${name}`}>
      <div>
        <div className="row">
          <h3>
            <Line text={name} />
          </h3>
          <HealthBadge health={health} />
          <span className="grow" />
          {source.abilities.includes("run") && (
            <Button look="quiet" icon={CirclePlay} onPress={() => prepareRun({ source: name })}>
              Run
            </Button>
          )}
          {!paused && (
            <Button look="quiet" icon={RefreshCw} onPress={() => run(api.syncSource(name))}>
              Sync now
            </Button>
          )}
          <Button
            look="quiet"
            isDisabled={!mayPause}
            icon={paused ? Play : Pause}
            onPress={() => run(api.pauseSource(name, !paused))}
          >
            {paused ? "Resume" : "Pause"}
          </Button>
          <Button look="quiet" icon={Pencil} onPress={() => setDialog("edit")}>
            Edit
          </Button>
          <IconButton icon={Trash2} label={`Remove ${name}`} onPress={() => setDialog("remove")} />
        </div>
        <Line text={`${kind?.label ?? config.kind} at ${config.url}`} className="muted" />
      </div>
      <Facts
        look="strip"
        facts={[
          ["Last sync", last_sync_at ? <Ago key="sync" at={last_sync_at} /> : "Never"],
          ["Stored", <ExecutionsLink key="stored" name={name} executions={executions} />],
          ["History", last_sync_at && (source.lists ? (older ?? "All loaded") : "Tracked runs only")],
          ["Began to fail", failing_since && <Ago at={failing_since} />],
          ["Next try", health === "failing" && next_attempt_at && (wait < 1000 ? "Now" : `In ${roughly(wait)}`)],
        ]}
      />
      <p className="muted small">{source.verified}</p>
      {progress && (
        <div className="small muted">
          <progress aria-label="Sync" max={progress.found} value={progress.fetched} />
          Synced {count(progress.fetched)} of {plural(progress.found, "run")} found so far
        </div>
      )}
      {problem && <Problem problem={problem} />}
      {dialog === "edit" && <SourceDialog source={source} onClose={() => setDialog(null)} />}
      {dialog === "remove" && (
        <RemoveDialog name={name} executions={executions} fetched onClose={() => setDialog(null)} />
      )}
    </section>
  );
}
