import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useMayConfigure } from "../../../access/roles";
import { reloadExecutions, useSources } from "../../../app/data";
import { api, on } from "../../../backend";
import { Button } from "../../../components/Button";
import { Section } from "../../../components/Layout";
import { Notice, Refusal } from "../../../components/States";
import { count, plural } from "../../../lib/format";
import { RemovalResult } from "../../../privacy/RemovalResult";

export function MaskStored({ unsaved }: { unsaved: boolean }) {
  const may = useMayConfigure();
  const { fetched = [], received = [] } = useSources().data ?? {};
  const [seen, setSeen] = useState(0);
  useEffect(() => on("masking", setSeen), []);
  const total = Math.max(
    seen,
    [...fetched, ...received].reduce((sum, source) => sum + source.executions, 0),
  );
  const { data, error, isPending, mutate, reset } = useMutation({
    mutationFn: api.maskStored,
    onMutate: () => setSeen(0),
    onSettled: reloadExecutions,
  });
  // A result is about the rules as they were.
  useEffect(() => {
    if (unsaved && !isPending) reset();
  }, [unsaved, isPending, reset]);
  return (
    <Section title="Stored data">
      <div className="stack">
        <div className="card settings">
          <div>
            <p className="grow">
              Rules hold for what arrives after they are saved
              <span>
                {unsaved
                  ? "Save your changes first, to apply them to what is stored."
                  : "Apply them to mask stored executions too. The clear text then leaves the files and the search."}
              </span>
            </p>
            <Button isDisabled={!may || unsaved} isPending={isPending} onPress={() => mutate()}>
              Apply to stored data
            </Button>
          </div>
        </div>
        {isPending && (
          <Notice tone="info">
            Looked at {count(seen)} of {plural(total, "execution")}
            <progress aria-label="Masking" max={total} value={seen} />
          </Notice>
        )}
        <Refusal error={error} />
        {data && (
          <RemovalResult removal={data}>
            {data.executions > 0
              ? `Masked more in ${plural(data.executions, "execution")}.`
              : "The rules found nothing more to mask."}
          </RemovalResult>
        )}
      </div>
    </Section>
  );
}
