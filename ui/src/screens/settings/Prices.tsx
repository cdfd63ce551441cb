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

const AMOUNTS = { input: "Input", output: "Output", cached: "Cached input" } as const;
type Amount = keyof typeof AMOUNTS;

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
  });
  function read(amount: Amount) {
    const typed = draft[amount].trim().replace(/^\$/, "");
    if (typed === "" || !Number.isFinite(Number(typed)))
      throw new Error(`${AMOUNTS[amount]} must be a number such as 2.50`);
    return Number(typed);
  }
  async function save() {
    const cached = draft.cached.trim() ? read("cached") : null;
    await replace(price, { model: draft.model.trim(), input: read("input"), output: read("output"), cached });
    onClose();
  }
  return (
    <Dialog title={price ? "Edit the price" : "Add a price"} onClose={onClose}>
      <ActionForm submit="Save" action={save} onCancel={onClose}>
        <Field
          label="Model"
          name="model"
          help="Its name as runs give it. A * at the end covers every name that starts so."
          isRequired
          autoFocus
          value={draft.model}
          onChange={(model) => setDraft({ ...draft, model })}
        />
        <div className="fields">
          {(Object.keys(AMOUNTS) as Amount[]).map((amount) => (
            <Field
              key={amount}
              label={AMOUNTS[amount]}
              name={amount}
              inputMode="decimal"
              placeholder={amount === "cached" ? "As input" : undefined}
              isRequired={amount !== "cached"}
              value={draft[amount]}
              onChange={(typed) => setDraft({ ...draft, [amount]: typed })}
            />
          ))}
        </div>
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
      <Section title="Prices for a million tokens" aside={add}>
        <div className="card settings compact">
          {config.prices.map((price) => (
            <div key={price.model}>
              <code className="line grow">{price.model}</code>
              <span className="number">
                ${exact.format(price.input)} in, ${exact.format(price.output)} out
                {price.cached !== null && `, $${exact.format(price.cached)} cached`}
              </span>
              {may && <IconButton icon={Pencil} label="Edit the price" onPress={() => setEditing({ price })} />}
              {may && <RemoveButton label="Remove the price" action={() => removeWithUndo(PRICES, price)} />}
            </div>
          ))}
          {config.prices.length === 0 && (
            <div className="muted">No prices yet, so only the sources' own costs are known.</div>
          )}
        </div>
        <p className="footnote">
          A run keeps the costs that its source gives. Calls without one are priced here, in stored runs too. A ≈ marks
          such a cost, and a + one that lacks a part.
        </p>
      </Section>
      {editing && <PriceDialog {...editing} onClose={() => setEditing(null)} />}
    </Page>
  );
}
