import { Check, type LucideIcon, Pencil, Reply, X } from "lucide-react";
import { useContext, useMemo } from "react";
import { Label, Text, TextArea, TextField, ToggleButton } from "react-aria-components";
import { Button } from "../../../components/Button";
import { Field } from "../../../components/Field";
import type { CallView, Problem, RequestView, VerdictDraft } from "../../../generated/types";
import { EDIT, SchemaEditor } from "../answer";
import { useCallDrafts, verdictOf } from "./drafts";
import { ArmedContext, Guarded } from "./guard";
import type { Deciding } from "./useDeciding";

const CHOICES: [VerdictDraft["type"], string, LucideIcon][] = [
  ["approve", "Approve", Check],
  ["edit", "Edit", Pencil],
  ["respond", "Respond", Reply],
  ["reject", "Reject", X],
];

type AreaProps = { label: string; help: string; value: string; readOnly: boolean; onChange: (text: string) => void };

function Area({ label, help, value, readOnly, onChange }: AreaProps) {
  return (
    <TextField className="field" value={value} isReadOnly={readOnly} onChange={onChange} autoFocus={!readOnly}>
      <Label>{label}</Label>
      <TextArea
        className="input mono verdict-text"
        rows={Math.min(16, Math.max(3, value.split("\n").length + 1))}
        spellCheck={false}
        autoComplete="off"
      />
      <Text slot="description">{help}</Text>
    </TextField>
  );
}

type VerdictProps = { view: RequestView; index: number; problems: Problem[]; readOnly: boolean };

/** Under a call: its own verdict where there are several, and whatever that verdict needs typed. */
export function CallVerdict({ view, index, problems, readOnly }: VerdictProps) {
  const own = useMemo(() => problems.filter((one) => one.call === index), [problems, index]);
  const drafts = useCallDrafts(view.row.id);
  const armed = useContext(ArmedContext);
  const [call, draft, several] = [view.calls[index], drafts.of(index), view.calls.length > 1];
  if (!call) return null;
  const rejecting = several ? draft.choice === "reject" : view.row.state !== "open" && draft.reason !== "";
  return (
    <>
      {several && (!readOnly || draft.choice) && (
        <div className="row">
          {CHOICES.filter(([choice]) => call.verbs.includes(choice)).map(([choice, label, Icon]) => (
            <ToggleButton
              key={choice}
              className={`button ${draft.choice === choice ? "primary" : "plain"}`}
              isSelected={draft.choice === choice}
              isDisabled={readOnly || !armed}
              onChange={(on) => drafts.change(index, { choice: on ? choice : null })}
            >
              <Icon />
              {label}
            </ToggleButton>
          ))}
        </div>
      )}
      {draft.choice === "edit" && call.schema && (
        <SchemaEditor
          id={view.row.id}
          call={index}
          schema={call.schema}
          start={call.json}
          wording={EDIT}
          problems={own}
          readOnly={readOnly}
          onChange={(json) => drafts.change(index, { json })}
        />
      )}
      {draft.choice === "edit" && !call.schema && (
        <Area
          label="Edited arguments"
          help="JSON. A mask's label that you leave as it is keeps its value."
          value={draft.json ?? call.json}
          readOnly={readOnly}
          onChange={(json) => drafts.change(index, { json })}
        />
      )}
      {draft.choice === "respond" && (
        <Area
          label="Response"
          help="The tool does not run. The agent gets this in place of its result."
          value={draft.message}
          readOnly={readOnly}
          onChange={(message) => drafts.change(index, { message })}
        />
      )}
      {rejecting && (
        <Field
          label="Reason (optional)"
          value={draft.reason}
          isReadOnly={readOnly}
          onChange={(reason) => drafts.change(index, { reason })}
        />
      )}
    </>
  );
}

type Props = { view: RequestView; deciding: Deciding };

/** The second approval. */
export function Agree({ view: { row, decision }, deciding, chord = true }: Props & { chord?: boolean }) {
  const { agreement, barred, rule } = deciding;
  const verbs = decision?.verbs.join();
  return (
    <Guarded
      look="primary"
      icon={Check}
      chord={chord}
      isDisabled={row.state !== "open" || barred || rule?.is_first}
      onPress={() => agreement && deciding.submit(agreement)}
    >
      {verbs === "approve" ? "Approve" : verbs === "edit" ? "Approve with these changes" : "Approve the same"}
    </Guarded>
  );
}

function OneCall({ view, call, deciding }: Props & { call: CallView }) {
  const drafts = useCallDrafts(view.row.id);
  const draft = drafts.of(0);
  const closed = view.row.state !== "open";
  const send = (verdict: VerdictDraft | null) => verdict && deciding.submit({ type: "verdicts", verdicts: [verdict] });
  if (draft.choice !== null) {
    const verdict = verdictOf(draft, call.json);
    return (
      <>
        <Button isDisabled={closed} onPress={() => drafts.change(0, { choice: null })}>
          Back
        </Button>
        <span className="grow" />
        <Guarded look="primary" chord isDisabled={closed || !verdict} onPress={() => send(verdict)}>
          {draft.choice === "edit" ? "Review changes" : "Send response"}
        </Guarded>
      </>
    );
  }
  return (
    <>
      {call.verbs.includes("reject") && (
        <>
          <input
            className="input reject-reason"
            aria-label="Reason for rejecting"
            placeholder="Reason for rejecting (optional)"
            autoComplete="off"
            spellCheck={false}
            readOnly={closed}
            value={draft.reason}
            onChange={(event) => drafts.change(0, { reason: event.target.value })}
          />
          <Guarded icon={X} isDisabled={closed} onPress={() => send({ type: "reject", reason: draft.reason })}>
            Reject
          </Guarded>
        </>
      )}
      <span className="grow" />
      {CHOICES.filter(([choice]) => (choice === "edit" || choice === "respond") && call.verbs.includes(choice)).map(
        ([choice, label, icon]) => (
          <Button
            key={choice}
            look="quiet"
            icon={icon}
            isDisabled={closed || (choice === "edit" && deciding.barred)}
            onPress={() => drafts.change(0, { choice })}
          >
            {label}
          </Button>
        ),
      )}
      {deciding.agreement && <Agree view={view} deciding={deciding} chord={draft.reason === ""} />}
      {!deciding.agreement && call.verbs.includes("approve") && (
        <Guarded
          look="primary"
          icon={Check}
          chord={draft.reason === ""}
          isDisabled={closed || deciding.barred}
          onPress={() => send({ type: "approve" })}
        >
          Approve
        </Guarded>
      )}
    </>
  );
}

export function VerdictActions({ view, deciding }: Props) {
  const drafts = useCallDrafts(view.row.id);
  const [first, second] = view.calls;
  if (first && !second) return <OneCall view={view} call={first} deciding={deciding} />;
  const verdicts = view.calls.flatMap((call, index) => verdictOf(drafts.of(index), call.json) ?? []);
  if (deciding.agreement && view.calls.every((_, index) => drafts.of(index).choice === null)) {
    return (
      <>
        <span className="grow muted">To decide otherwise, give each call its own verdict.</span>
        <Agree view={view} deciding={deciding} />
      </>
    );
  }
  return (
    <>
      <span className="grow muted" role="status">
        {verdicts.length} of {view.calls.length} calls decided. They are sent together.
      </span>
      <Guarded
        look="primary"
        chord
        isDisabled={view.row.state !== "open" || verdicts.length < view.calls.length}
        onPress={() => deciding.submit({ type: "verdicts", verdicts })}
      >
        Send decisions
      </Guarded>
    </>
  );
}
