import "./privacy.css";
import { useEffect, useMemo, useState } from "react";
import { useMayTry } from "../access/roles";
import { WithRoleOnceSetUp } from "../access/SignedIn";
import { changeConfig, client, forgetSearch, reloadExecutions } from "../app/data";
import type { RuleSeed } from "../app/dialogs";
import { api, asFailure, cancellable } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Segments } from "../components/Segments";
import { Loading, Notice } from "../components/States";
import type { Config, DryRun, Removal, Rule } from "../generated/types";
import { count, plural, sentence } from "../lib/format";
import { covered, NEWEST } from "./coverage";
import { RemovalResult } from "./RemovalResult";
import { ruleChoices } from "./ruleChoices";

const BLANK: Rule = { name: null, key: null, path: null, pattern: null, value: null, class: null, source: null };

const withRule = ({ masking }: Config, rule: Rule) => ({ masking: { ...masking, rules: [...masking.rules, rule] } });

/** The rule may hold selected text, so it stays out of the query cache. */
function Preview({ rule }: { rule: Partial<Rule> }) {
  const [result, setResult] = useState<{ found: DryRun; own: number } | { failure: string } | null>(null);
  useEffect(() => {
    const abort = new AbortController();
    async function look() {
      const config = await api.config();
      const found = await cancellable(abort.signal).dryRun(
        { ...config, ...withRule(config, { ...BLANK, ...rule }) },
        NEWEST,
      );
      return { found, own: found.by_rule[config.masking.rules.length]?.values ?? 0 };
    }
    setResult(null);
    look()
      .catch((error) => ({ failure: sentence(asFailure(error).message) }))
      .then((answer) => abort.signal.aborted || setResult(answer));
    return () => abort.abort();
  }, [rule]);
  if (!result) return <Loading what="what it would mask" />;
  if ("failure" in result) return <Notice tone="error">{result.failure}</Notice>;
  const { found, own } = result;
  return (
    <>
      <p>
        <b>
          {found.values > 0
            ? `It would mask ${plural(found.values, "value")} in ${plural(found.by_run.length, "execution")}.`
            : "It would mask nothing that is stored."}
        </b>{" "}
        <span className="muted">
          Tried on {covered(found.coverage)}.
          {found.values > own && ` Saved rules and detectors account for ${count(found.values - own)} of them.`}
        </span>
      </p>
      {found.by_field.length > 0 && (
        <table className="table">
          <thead>
            <tr>
              <th>Field</th>
              <th className="number">Values</th>
              <th className="number">Runs</th>
            </tr>
          </thead>
          <tbody>
            {found.by_field.map(({ name, values, runs }) => (
              <tr key={name}>
                <td className="mono">{name}</td>
                <td className="number">{count(values)}</td>
                <td className="number">{count(runs)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </>
  );
}

function NewRule({ seed, onClose }: { seed: RuleSeed; onClose: () => void }) {
  const choices = useMemo(() => ruleChoices(seed), [seed]);
  const [label, setLabel] = useState(choices[0].label);
  const [name, setName] = useState("");
  const mayTry = useMayTry();
  const [saved, setSaved] = useState(false);
  const [removal, setRemoval] = useState<Removal | null>(null);
  const { shown, help, rule } = choices.find((each) => each.label === label) ?? choices[0];
  async function mask() {
    // If applying it fails, trying again must not add it twice.
    if (!saved) await changeConfig((config) => withRule(config, { ...BLANK, ...rule, name: name || null }));
    setSaved(true);
    setRemoval(await api.maskStored());
    if ("text" in seed) forgetSearch(seed.text);
    await Promise.all([reloadExecutions(), client.invalidateQueries({ queryKey: ["inventory"] })]);
  }
  if (removal) {
    return (
      <div className="action-form">
        <RemovalResult removal={removal}>
          The rule is saved, and masked more in {plural(removal.executions, "execution")}.
        </RemovalResult>
        <footer>
          <span className="grow" />
          <Button look="primary" autoFocus onPress={onClose}>
            Done
          </Button>
        </footer>
      </div>
    );
  }
  return (
    <ActionForm
      submit={saved ? "Apply to stored data" : "Save and mask"}
      action={mask}
      onCancel={onClose}
      aside={<span className="muted small">Removing the rule later unmasks nothing.</span>}
    >
      {choices.length > 1 && !saved && (
        <div className="row">
          <Segments
            label="Mask"
            value={label}
            options={choices.map((each) => [each.label, each.label])}
            onChange={setLabel}
          />
        </div>
      )}
      <div>
        <div className="code mono rule-text">{shown}</div>
        <p className="footnote">{help}</p>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <section className="rule-preview" aria-label="What it would mask" aria-live="polite" tabIndex={0}>
        {mayTry ? <Preview rule={rule} /> : <p className="muted">Only an admin can try a rule.</p>}
      </section>
      <Field
        label="Kind (optional)"
        name="kind"
        placeholder="employee_id"
        help="What its masks are labelled: lower-case letters, digits and _."
        isDisabled={saved}
        value={name}
        onChange={setName}
      />
    </ActionForm>
  );
}

/** Writes a rule, shows what it would mask, and applies it to what is stored. */
export function NewRuleDialog({ seed, onClose }: { seed: RuleSeed; onClose: () => void }) {
  return (
    <Dialog title={"text" in seed ? "Mask this text" : "Mask this field"} onClose={onClose}>
      <WithRoleOnceSetUp needs="admin" what="Adding a masking rule">
        <NewRule seed={seed} onClose={onClose} />
      </WithRoleOnceSetUp>
    </Dialog>
  );
}
