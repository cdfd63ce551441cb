import { ArrowDownToLine } from "lucide-react";
import { useSources } from "../../app/data";
import { go } from "../../app/navigation";
import { Button } from "../../components/Button";
import { Ago } from "../../components/Time";
import { ERROR_KINDS } from "../../sources/errorKinds";
import { HealthBadge, showExecutionsOf } from "../../sources/SourceCard";
import { Line } from "../../text/Marked";
import { Panel } from "./Panel";

export function SourceHealth() {
  const { data, error } = useSources();
  const toSources = () => go({ screen: "sources" });
  const manage = (
    <Button look="quiet" onPress={toSources}>
      Manage
    </Button>
  );
  return (
    <Panel title="Source health" wide aside={manage} value={data}>
      {(sources) => (
        <div className="panel-rows short">
          {sources?.fetched
            .toSorted((a, b) => Number(a.health === "ok") - Number(b.health === "ok"))
            .map(({ config: { name }, health, problem, last_sync_at }) => (
              <button
                key={name}
                type="button"
                className="panel-row"
                onClick={() => (health === "ok" ? showExecutionsOf(name) : toSources())}
              >
                <Line text={name} className="strong grow" />
                <span className="line muted small">
                  {problem ? ERROR_KINDS[problem.trouble] : last_sync_at && <Ago at={last_sync_at} />}
                </span>
                <HealthBadge health={health} />
              </button>
            ))}
          {sources?.received.map(({ name, last_seen_at }) => (
            <button key={name} type="button" className="panel-row" onClick={() => showExecutionsOf(name)}>
              <Line text={name} className="strong grow" />
              <span className="muted small">
                <ArrowDownToLine /> Received <Ago at={last_seen_at} />
              </span>
            </button>
          ))}
          {!sources && <p className="panel-none">{error ? "Their state is not known." : "Loading the sources…"}</p>}
        </div>
      )}
    </Panel>
  );
}
