import { Lightbulb } from "lucide-react";
import { Dialog, DialogTrigger, Popover } from "react-aria-components";
import { StandsOut, useStandsOut } from "../../analysis/StandsOut";
import { go, usePlace } from "../../app/navigation";
import { Button } from "../../components/Button";
import { Line } from "../../text/Marked";

/** One line of a fixed height, so that the rows below stay in place when the answer comes. */
export function WhatStandsOut() {
  const { query } = usePlace();
  const { data, isPending } = useStandsOut(query);
  const names = data?.findings.filter((one) => one.same_as === null).map((one) => `${one.field} ${one.value}`) ?? [];
  const none = data?.runs ? "Nothing stands out" : "Filter the list to see what sets those runs apart";
  return (
    <div className="list-stands-out">
      {names.length === 0 ? (
        <span className="line muted">
          <Lightbulb /> {isPending ? "" : none}
        </span>
      ) : (
        <DialogTrigger key={query}>
          <Button look="quiet" icon={Lightbulb}>
            Stands out: <Line className="strong" text={names.join(" · ")} />
          </Button>
          <Popover className="popover" placement="bottom start" offset={4}>
            <Dialog className="stands-out-dialog" aria-label="What stands out">
              <StandsOut query={query} onNarrow={(narrowed) => go({ query: narrowed })} />
            </Dialog>
          </Popover>
        </DialogTrigger>
      )}
    </div>
  );
}
