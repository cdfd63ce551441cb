import { useState } from "react";
import { Label, Text, TextArea, TextField } from "react-aria-components";
import { useLocked } from "../../access/SignInFirst";
import { SignInForm } from "../../access/SignInForm";
import { adjust } from "../../app/navigation";
import { api } from "../../backend";
import { ActionForm } from "../../components/ActionForm";
import { Choice } from "../../components/Choice";
import { Field } from "../../components/Field";
import { Segments } from "../../components/Segments";
import { Notice } from "../../components/States";
import type { FetchedSource, Target } from "../../generated/types";
import { chooseSource, draft, edit } from "../../starts/draft";
import { AgentField, ignoreEnter } from "./AgentField";

const TARGETS: [Target, string][] = [
  ["draft", "Draft"],
  ["live", "Live"],
];

type AreaProps = {
  name: "message" | "parameters" | "attachments" | "chat_user";
  label: string;
  help?: string;
  placeholder?: string;
};

function Area({ name, label, help, placeholder }: AreaProps) {
  return (
    <TextField
      className="field"
      name={name}
      spellCheck="false"
      value={draft.useValue()[name]}
      onChange={(text) => edit({ [name]: text, inputLeftOut: false })}
    >
      <Label>{label}</Label>
      <TextArea
        className={name === "message" ? "input" : "input mono"}
        rows={name === "message" || name === "parameters" ? 4 : 2}
        placeholder={placeholder}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat)
            event.currentTarget.form?.requestSubmit();
        }}
      />
      {help && <Text slot="description">{help}</Text>}
    </TextField>
  );
}

/** A link until it is wanted or holds something. */
function OptionalArea(props: AreaProps) {
  const [wanted, setWanted] = useState(false);
  const isFilled = draft.useValue()[props.name] !== "";
  return wanted || isFilled ? (
    <div onFocusCapture={() => setWanted(true)}>
      <Area {...props} />
    </div>
  ) : (
    <button type="button" className="link small muted" onClick={() => setWanted(true)}>
      Add {props.label.toLowerCase()}
    </button>
  );
}

export function RunForm({ sources, source }: { sources: FetchedSource[]; source: FetchedSource }) {
  const { inputLeftOut, ...typed } = draft.useValue();
  const { abilities, config } = source;
  const target = abilities.includes("target") ? (typed.target ?? "draft") : null;
  const isLiveOnly = abilities.includes("live_only");
  const version = isLiveOnly ? "live" : target;
  const locked = useLocked();
  async function start() {
    edit({ source: config.name });
    const row = await api.startRun({ ...typed, source: config.name, target });
    adjust({ start: row.id });
  }
  if (locked)
    return (
      <section className="stack" aria-label="Sign in">
        <p>
          <b>Sign in to start a run.</b> <span className="muted">What you typed is kept.</span>
        </p>
        <SignInForm />
      </section>
    );
  return (
    <ActionForm submit={version ? `Run the ${version} version` : "Start run"} action={start}>
      <Choice
        label="Source"
        look="field"
        value={config.name}
        options={sources.map(({ config: { name } }) => [name, name])}
        onChange={chooseSource}
      />
      <AgentField source={config} agent={typed.agent} />
      {target && (
        <div className="row">
          <span className="small strong grow">Target</span>
          <Segments label="Target" value={target} options={TARGETS} onChange={(target) => edit({ target })} />
        </div>
      )}
      <Area
        name="message"
        label="Message"
        help={inputLeftOut ? "The earlier input holds masked values, so it was not copied." : undefined}
      />
      <OptionalArea
        name="parameters"
        label="Parameters"
        placeholder={'{"order": 1042}'}
        help="A JSON object, beside the message or in its place."
      />
      {abilities.includes("attachments") && (
        <OptionalArea
          name="attachments"
          label="Attachments"
          help="A JSON list of objects, as the platform takes them."
        />
      )}
      {abilities.includes("chat_user") && (
        <OptionalArea name="chat_user" label="Chat user" help="The end user that the run is for, as a JSON object." />
      )}
      {abilities.includes("environment") && (
        <Field
          label="Environment"
          name="environment"
          placeholder="The platform's default"
          value={typed.environment}
          onChange={(environment) => edit({ environment })}
          onKeyDown={ignoreEnter}
        />
      )}
      {abilities.includes("continue") && (
        <Field
          label="Conversation"
          name="conversation"
          placeholder="A new one"
          value={typed.conversation}
          onChange={(conversation) => edit({ conversation })}
          onKeyDown={ignoreEnter}
        />
      )}
      <Notice tone="warning">
        <b>This run is real and may be billed.</b> The agent's tools act for real
        {target === "draft" ? ", also in the draft." : "."}
        {isLiveOnly && " This source runs its live version, also when you repeat a test run."}
      </Notice>
    </ActionForm>
  );
}
