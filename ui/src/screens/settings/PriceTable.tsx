import { useMutation, useQuery } from "@tanstack/react-query";
import { FileTrigger } from "react-aria-components";
import { useMayConfigure } from "../../access/roles";
import { refreshStatus } from "../../app/data";
import { toast, toastFailure } from "../../app/toasts";
import { api } from "../../backend";
import { Button } from "../../components/Button";
import { Section, Setting } from "../../components/Layout";
import { Pending } from "../../components/States";
import { plural } from "../../lib/format";

/** Null goes back to the shipped table. */
async function choose(file: File | null) {
  const table = await api.setPriceTable(file && (await file.text()));
  toast.set({ tone: "info", text: `Now using the prices of ${table.date}. Stored runs are being priced anew.` });
  await refreshStatus();
}

export function PriceTable() {
  const { data: table, error, refetch } = useQuery({ queryKey: ["status", "price table"], queryFn: api.priceTable });
  const may = useMayConfigure();
  const { mutate, isPending } = useMutation({ mutationFn: choose, onError: toastFailure });
  if (!table) return <Pending what="the price table" error={error} retry={refetch} />;
  return (
    <Section title="Price table">
      <div className="card settings">
        <Setting
          label={`${table.shipped ? "Shipped with Watchdesk" : "Imported from a file"}, as of ${table.date}`}
          help={`List prices of ${plural(table.models, "model")}, from ${table.source}.`}
        >
          {may && !table.shipped && (
            <Button isDisabled={isPending} onPress={() => mutate(null)}>
              Use the shipped table
            </Button>
          )}
          {may && (
            <FileTrigger acceptedFileTypes={[".json"]} onSelect={(files) => files?.[0] && mutate(files[0])}>
              <Button isPending={isPending}>Import a newer table…</Button>
            </FileTrigger>
          )}
        </Setting>
      </div>
      <p className="footnote">
        Nothing is downloaded. A newer table comes with a release, or from a file such as LiteLLM's{" "}
        <code>model_prices_and_context_window.json</code>.
      </p>
    </Section>
  );
}
