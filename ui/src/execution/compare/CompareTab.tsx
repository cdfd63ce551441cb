import "./compare.css";
import { useQuery } from "@tanstack/react-query";
import { ArrowLeftRight } from "lucide-react";
import { useState } from "react";
import { useClock } from "../../app/context";
import { adjust, go, usePlace } from "../../app/navigation";
import { api } from "../../backend";
import { RunIcon } from "../../components/Badges";
import { Button, IconButton } from "../../components/Button";
import { Segments } from "../../components/Segments";
import { Notice, Pending } from "../../components/States";
import type { Summary } from "../../generated/types";
import { count, filedAt } from "../../lib/format";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import type { Pair } from "./data";
import { Picker } from "./Picker";
import { Steps } from "./Steps";
import { Totals } from "./Totals";

function Compared({ pair }: { pair: Pair }) {
  const clock = useClock();
  const [part, setPart] = useState<"steps" | "totals" | null>(null);
  const { data, error, refetch } = useQuery({ queryKey: ["live", "compare", pair], queryFn: () => api.compare(pair) });
  const chooseAnother = () => adjust({ against: null });
  if (!data) {
    const retry = () => refetch().then(({ isError }) => isError && chooseAnother());
    return <Pending what="the comparison" error={error} retry={retry} />;
  }
  const other = data.runs[1];
  const shown = part ?? (data.divergence === null ? "totals" : "steps");
  return (
    <>
      <div className="trace-toolbar compare-toolbar row">
        <Segments
          label="What to compare"
          value={shown}
          options={[
            ["steps", "Steps"],
            ["totals", "Whole run"],
          ]}
          onChange={setPart}
        />
        <span className="muted">with</span>
        <RunIcon run={other} />
        <Origin execution={other.id}>
          <Line text={`${clock.minute(filedAt(other))} · ${other.subject ?? other.external_id}`} className="grow" />
        </Origin>
        <IconButton
          icon={ArrowLeftRight}
          label="Swap the runs"
          onPress={() => go({ execution: pair[1], against: pair[0], step: null })}
        />
        <Button look="quiet" onPress={chooseAnother}>
          Choose another
        </Button>
      </div>
      {data.cut_at !== null && (
        <div className="outcome">
          <Notice tone="warning">Only the first {count(data.cut_at)} steps of each run are aligned.</Notice>
        </div>
      )}
      {shown === "steps" ? (
        <Steps pair={pair} comparison={data} />
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <div className="scroll" tabIndex={0}>
          <Totals pair={pair} comparison={data} />
        </div>
      )}
    </>
  );
}

export function CompareTab({ run }: { run: Summary }) {
  const { against } = usePlace();
  return against === null || against === run.id ? (
    <Picker run={run} />
  ) : (
    <Compared key={against} pair={[run.id, against]} />
  );
}
