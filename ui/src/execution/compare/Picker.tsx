import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useDeferredValue, useState } from "react";
import { useClock } from "../../app/context";
import { adjust } from "../../app/navigation";
import { keysOf } from "../../app/shortcuts";
import { api, asFailure, cancellable } from "../../backend";
import { RunIcon } from "../../components/Badges";
import { Button } from "../../components/Button";
import { SearchField } from "../../components/SearchField";
import { Empty, Notice } from "../../components/States";
import type { Summary } from "../../generated/types";
import { duration, filedAt } from "../../lib/format";
import { plain } from "../../lib/marks";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { compareWithLastGood } from "./data";

const OFFERED = 30;

export function Picker({ run }: { run: Summary }) {
  const clock = useClock();
  const [typed, setTyped] = useState("");
  const text = useDeferredValue(typed.trim());
  const { data, error } = useQuery({
    queryKey: ["list", text, "to compare", run.id],
    async queryFn({ signal }) {
      const query = text || (await api.editQuery("", "agent", [plain(run.agent ?? "")]));
      const request = { query, sort: "time", ascending: false, as_of: null, after: null, limit: OFFERED } as const;
      return cancellable(signal).listExecutions(request);
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const rows = data?.rows.filter(({ id }) => id !== run.id);
  return (
    <div className="scroll">
      <div className="sections compare-picker">
        <div className="row">
          <SearchField
            aria-label="Search for the run to compare with"
            placeholder="This agent's latest runs. Search for any other."
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
          <Button onPress={() => compareWithLastGood(run.id)}>
            Last good run <kbd>{keysOf("compareGood")}</kbd>
          </Button>
        </div>
        {error && <Notice tone="error">{asFailure(error).message}</Notice>}
        {rows?.length === 0 && (
          <Empty icon={SearchX} title={text ? "No other run matches" : "This agent has no other run"}>
            Search by a word, an id or a query such as status:completed.
          </Empty>
        )}
        <ul aria-label="Runs to compare with">
          {rows?.map((row) => (
            <li key={row.id} className="pick-row row">
              <RunIcon run={row} />
              <Origin execution={row.id}>
                <Line text={row.agent ?? row.source} className="strong" />
                <Line text={row.subject ?? row.external_id} className="muted grow" />
              </Origin>
              <span className="muted small number">
                {clock.second(filedAt(row))} · {duration(row.duration_ms)}
              </span>
              <Button look="quiet" onPress={() => adjust({ against: row.id })}>
                Compare
              </Button>
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
