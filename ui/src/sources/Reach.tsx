import { CirclePause, CloudOff, ListX, Loader } from "lucide-react";
import { useState } from "react";
import { useApp } from "../app/context";
import { useSources } from "../app/data";
import { go } from "../app/navigation";
import { Button } from "../components/Button";
import { Notice } from "../components/States";
import { Time } from "../components/Time";
import type { FetchedSource } from "../generated/types";
import { ListenerProblem } from "./ExporterCard";
import { ERROR_KINDS } from "./errorKinds";
import { TrackDialog } from "./Track";

/** Whether an empty inbox means that nothing is waiting. */
export function useSeesEverything(): boolean {
  const { data } = useSources();
  const { listener } = useApp();
  return !listener.problem && (data?.fetched.every((source) => source.health === "ok" && source.lists) ?? false);
}

function Unread({ source }: { source: FetchedSource }) {
  const { config, health, problem, failing_since, last_sync_at } = source;
  if (health === "ok") return null;
  const since = health === "failing" ? (failing_since ?? last_sync_at) : last_sync_at;
  return (
    <Notice
      tone={health === "new" ? "info" : "warning"}
      icon={{ failing: CloudOff, paused: CirclePause, new: Loader }[health]}
      role="status"
      action={<Button onPress={() => go({ screen: "sources" })}>See the source</Button>}
    >
      <b>{config.name}</b> {health === "paused" && "is paused and "}has not been read{" "}
      {since ? (
        <>
          since <Time at={since} />
        </>
      ) : (
        "yet"
      )}
      {health === "failing" && problem && ` (${ERROR_KINDS[problem.trouble]})`}. Its requests may be missing or out of
      date.
    </Notice>
  );
}

/** Says what the inbox cannot see. */
export function Reach() {
  const { data, error } = useSources();
  const [tracking, setTracking] = useState<string | null>(null);
  const sources = data?.fetched ?? [];
  return (
    <div className="notices">
      {error && <Notice tone="warning">The state of the sources is not known, so requests may be missing.</Notice>}
      {sources.map((source) => (
        <Unread key={source.config.name} source={source} />
      ))}
      {sources
        .filter((source) => !source.lists)
        .map(({ config: { name } }) => (
          <Notice
            key={name}
            tone="info"
            icon={ListX}
            action={<Button onPress={() => setTracking(name)}>Track an id</Button>}
          >
            <b>{name}</b> cannot list its runs, so untracked runs are missing here.
          </Notice>
        ))}
      <ListenerProblem />
      {tracking !== null && <TrackDialog source={tracking} onClose={() => setTracking(null)} />}
    </div>
  );
}
