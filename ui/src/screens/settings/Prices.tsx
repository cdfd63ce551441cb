import { Pencil, Plus } from "lucide-react";
import { useState } from "react";
import { AdminOnly } from "../../access/AdminOnly";
import { useMayConfigure } from "../../access/roles";
import { changeConfig, reloadExecutions, useConfig } from "../../app/data";
import { type Rows, removeWithUndo } from "../../app/undo";
import { ActionForm } from "../../components/ActionForm";
import { Button, IconButton, RemoveButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Field } from "../../components/Field";
import { Page, Section } from "../../components/Layout";
import { Pending } from "../../components/States";
import type { Price } from "../../generated/types";
import { PriceTable } from "./PriceTable";

const AMOUNTS = { input: "Input", output: "Output", cached: "Cached input", cache_write: "Cache write" } as const;
type Amount = keyof typeof AMOUNTS;
const PAIRS: Amount[][] = [
  ["input", "output"],
  ["cached", "cache_write"],
];
const isRequired = (amount: Amount) => amount === "input" || amount === "output";

const exact = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 9 });

const PRICES: Rows<Price> = {
  key: ({ model }) => model,
  name: ({ model }) => `the price of ${model}`,
  change: (edit) =>
    changeConfig(({ prices }) => ({
      prices: edit(prices).toSorted((a, b) => a.model.localeCompare(b.model, "en")),
    })).then(reloadExecutions),
};

const replace = (old: Price | null, price: Price) =>
  PRICES.change((prices) => [...prices.filter(({ model }) => model !== old?.model), price]);

function PriceDialog({ price, onClose }: { price: Price | null; onClose: () => void }) {
  const text = (amount: Amount) => String(price?.[amount] ?? "");
  const [draft, setDraft] = useState({
    model: price?.model ?? "",
    input: text("input"),
    output: text("output"),
    cached: text("cached"),
    cache_write: text("cache_write"),
  });
  function read(amount: Amount) {
    const typed = draft[amount].trim().replace(/^\$/, "");
    if (typed === "" || !Number.isFinite(Number(typed)))
      throw new Error(`${AMOUNTS[amount]} must be a number such as 2.50`);
    return Number(typed);
  }
  async function save() {
    const optional = (amount: Amount) => (draft[amount].trim() ? read(amount) : null);
    await replace(price, {
      model: draft.model.trim(),
      input: read("input"),
      output: read("output"),
      cached: optional("cached"),
      cache_write: optional("cache_write"),
    });
    onClose();
  }
  return (
    <Dialog title={price ? "Edit the price" : "Add a price"} onClose={onClose}>
      <ActionForm submit="Save" action={save} onCancel={onClose}>
        <Field
          label="Model"
          name="model"
          help="Its name, also with a date or a provider. A * at the end covers every name that starts so."
          isRequired
          autoFocus
          value={draft.model}
          onChange={(model) => setDraft({ ...draft, model })}
        />
        {PAIRS.map((pair) => (
          <div key={pair[0]} className="fields">
            {pair.map((amount) => (
              <Field
                key={amount}
                label={AMOUNTS[amount]}
                name={amount}
                inputMode="decimal"
                placeholder={isRequired(amount) ? undefined : "As input"}
                isRequired={isRequired(amount)}
                value={draft[amount]}
                onChange={(typed) => setDraft({ ...draft, [amount]: typed })}
              />
            ))}
          </div>
        ))}
        <p className="muted small">In dollars for a million tokens.</p>
      </ActionForm>
    </Dialog>
  );
}

export function Prices() {
  const { data: config, error, refetch } = useConfig();
  const may = useMayConfigure();
  const [editing, setEditing] = useState<{ price: Price | null } | null>(null);
  if (!config) return <Pending what="the prices" error={error} retry={refetch} />;
  const add = may && (
    <Button icon={Plus} onPress={() => setEditing({ price: null })}>
      Add a price
    </Button>
  );
  return (
    <Page>
      <AdminOnly what="prices" />
      <PriceTable />
      <Section title="Your prices, for a million tokens" aside={add}>
        <div className="card settings compact">
          {config.prices.map((price) => (
            <div key={price.model}>
              <code className="line grow">{price.model}</code>
              <span className="number">
                ${exact.format(price.input)} in, ${exact.format(price.output)} out
                {price.cached !== null && `, $${exact.format(price.cached)} cached`}
                {price.cache_write !== null && `, $${exact.format(price.cache_write)} cache write`}
              </span>
              {may && <IconButton icon={Pencil} label="Edit the price" onPress={() => setEditing({ price })} />}
              {may && <RemoveButton label="Remove the price" action={() => removeWithUndo(PRICES, price)} />}
            </div>
          ))}
          {config.prices.length === 0 && (
            <div className="muted">None yet. Add one for a model that the table lacks, or for a rate of your own.</div>
          )}
        </div>
        <p className="footnote">
          A run keeps the costs that its source gives. Calls without one get your price, or else the table's, in stored
          runs too. A ≈ marks such a cost, and a + one that lacks a part.
        </p>
      </Section>
      {editing && <PriceDialog {...editing} onClose={() => setEditing(null)} />}
    </Page>
  );
}
