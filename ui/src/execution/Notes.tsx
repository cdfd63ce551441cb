import "./notes.css";
import { Flag, Pencil, Plus } from "lucide-react";
import { createContext, useContext, useState } from "react";
import { Label, TextArea, TextField } from "react-aria-components";
import { useAccess, useMayConfigure } from "../access/roles";
import { WithRoleOnceSetUp } from "../access/SignedIn";
import { client } from "../app/data";
import { api } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button, IconButton, OnceButton, RemoveButton } from "../components/Button";
import { Field } from "../components/Field";
import { Section } from "../components/Layout";
import { Time } from "../components/Time";
import type { ExecutionId, NoteDraft, NoteView } from "../generated/types";
import { plain } from "../lib/marks";
import { Line, Prose } from "../text/Marked";

/** A note that is being written: a new one on a step or the run, or an edit. */
type Draft = { step: string | null; note: string | null; text: string; labels: string };

/** The drafts outlive the tab and the step that they were begun on. */
export function useNotes(id: ExecutionId, all: NoteView[]) {
  const [drafts, setDrafts] = useState<Draft[]>([]);
  const without = (others: Draft[], { step, note }: Draft) =>
    others.filter((other) => other.step !== step || other.note !== note);
  const change = (draft: Draft) => setDrafts((others) => [...without(others, draft), draft]);
  const newOn = (step: string | null) => drafts.find((draft) => draft.note === null && draft.step === step);
  return {
    ...{ id, all, drafts, change, newOn },
    drop: (draft: Draft) => setDrafts((others) => without(others, draft)),
    begin: (step: string | null) => change(newOn(step) ?? { step, note: null, text: "", labels: "" }),
  };
}

type NotesState = ReturnType<typeof useNotes>;

export const NotesContext = createContext<NotesState | null>(null);

export const LabelChip = ({ text }: { text: string }) => (
  <span className="label-chip" title={`Label ${plain(text)}`}>
    <Flag />
    <Line text={text} />
  </span>
);

const refresh = () => client.invalidateQueries({ queryKey: ["live"] });

function NoteForm({ draft, notes }: { draft: Draft; notes: NotesState }) {
  async function save() {
    const typed: NoteDraft = { text: draft.text, labels: [draft.labels] };
    await (draft.note === null ? api.addNote(notes.id, draft.step, typed) : api.editNote(notes.id, draft.note, typed));
    await refresh();
    notes.drop(draft);
  }
  return (
    <div className="note stack">
      <WithRoleOnceSetUp needs="operator" what="Writing a note">
        <ActionForm
          submit="Save the note"
          action={save}
          onCancel={() => notes.drop(draft)}
          aside={<span className="muted small">Personal data and secrets are masked.</span>}
        >
          <TextField
            className="field"
            autoFocus
            value={draft.text}
            onChange={(text) => notes.change({ ...draft, text })}
          >
            <Label>Note</Label>
            <TextArea
              className="input"
              rows={3}
              onKeyDown={(event) => event.key === "Enter" && event.ctrlKey && event.currentTarget.form?.requestSubmit()}
            />
          </TextField>
          <Field
            label="Labels"
            name="labels"
            placeholder="Separated by commas, such as: bug, wrong answer"
            value={draft.labels}
            onChange={(labels) => notes.change({ ...draft, labels })}
          />
        </ActionForm>
      </WithRoleOnceSetUp>
    </div>
  );
}

type OnStep = (id: string) => void;

function Note({ note, notes, onStep }: { note: NoteView; notes: NotesState; onStep?: OnStep }) {
  const [removing, setRemoving] = useState(false);
  const { signed_in } = useAccess();
  const mayChange = useMayConfigure() || signed_in?.name === note.author;
  const { id, step_id: step, step_name: stepName } = note;
  const edit = () =>
    notes.change({ step, note: id, text: plain(note.text), labels: note.labels.map(plain).join(", ") });
  return (
    <article className="note" aria-label={`Note by ${note.author}`}>
      <header className="row small">
        <b>{note.author}</b>
        <span className="muted">
          <Time at={note.created_at} />
          {note.edited_at && ` · edited${note.edited_by ? ` by ${note.edited_by}` : ""}`}
          {note.imported && <span title="It came with a document, so its author is not verified."> · imported</span>}
        </span>
        {onStep && step !== null && stepName === null && <span className="muted">on a step that is gone</span>}
        {onStep && step !== null && stepName !== null && (
          <button type="button" className="link line" onClick={() => onStep(step)}>
            on {plain(stepName)}
          </button>
        )}
        <span className="grow" />
        {mayChange && !removing && (
          <>
            <IconButton icon={Pencil} label="Edit the note" onPress={edit} />
            <RemoveButton label="Remove the note" action={() => setRemoving(true)} />
          </>
        )}
      </header>
      {note.text && <Prose text={note.text} />}
      {note.labels.length > 0 && (
        <p className="row">
          {note.labels.map((label) => (
            <LabelChip key={label} text={label} />
          ))}
        </p>
      )}
      {removing && (
        <footer className="row">
          <span className="grow">Remove this note for good?</span>
          <OnceButton look="danger" action={() => api.removeNote(notes.id, id).then(refresh)}>
            Remove
          </OnceButton>
          <Button autoFocus onPress={() => setRemoving(false)}>
            Keep it
          </Button>
        </footer>
      )}
    </article>
  );
}

/** A step's notes, or with `onStep` all of the run's. It takes no room while there are none. */
export function Notes({ step = null, onStep }: { step?: string | null; onStep?: OnStep }) {
  const notes = useContext(NotesContext);
  const shown = notes?.all.filter((note) => step === null || note.step_id === step) ?? [];
  const fresh = notes?.newOn(step);
  if (!notes || (shown.length === 0 && !fresh)) return null;
  const add = !fresh && (
    <Button look="quiet" icon={Plus} onPress={() => notes.begin(step)}>
      Add a note
    </Button>
  );
  return (
    <Section title="Notes" aside={add}>
      <div className="stack">
        {shown.map((note) => {
          const draft = notes.drafts.find((draft) => draft.note === note.id);
          return draft ? (
            <NoteForm key={note.id} draft={draft} notes={notes} />
          ) : (
            <Note key={note.id} note={note} notes={notes} onStep={onStep} />
          );
        })}
        {fresh && <NoteForm draft={fresh} notes={notes} />}
      </div>
    </Section>
  );
}
