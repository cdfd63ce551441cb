import "./sources.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { WithRoleOnceSetUp } from "../access/SignedIn";
import { useApp } from "../app/context";
import { refreshStatus } from "../app/data";
import { api, host } from "../backend";
import { Button } from "../components/Button";
import { Dialog, Outcome } from "../components/Dialog";
import { Field } from "../components/Field";
import { Form } from "../components/Form";
import { Segments } from "../components/Segments";
import { Notice, Pending, Refusal } from "../components/States";
import type { FetchedSource, SourceConfig, SourceDraft, SourceKind } from "../generated/types";
import { Marked } from "../text/Marked";
import { MappingPreview } from "./MappingPreview";
import { Problem } from "./Problem";

export const useSourceKinds = () => useQuery({ queryKey: ["kinds"], queryFn: api.sourceKinds });

function originOf(url: string) {
  try {
    return new URL(url).origin;
  } catch {
    return url;
  }
}

type Props = { source?: FetchedSource; onClose: () => void };

function SourceForm({ kinds, first, source, onClose }: Props & { kinds: SourceKind[]; first: SourceKind }) {
  const { secrets, demo } = useApp();
  const [config, setConfig] = useState<SourceConfig>(
    source?.config ?? { name: "", kind: first.kind, url: "", token_env: null, settings: {} },
  );
  const [token, setToken] = useState<string | null>(null);
  // The server that the variable was named for. Any other has to be given it again.
  const [namedFor, setNamedFor] = useState(source && originOf(source.config.url));
  const hasMoved = namedFor !== undefined && namedFor !== originOf(config.url) && Boolean(config.token_env);
  const variable = hasMoved ? "" : (config.token_env ?? "");
  const [previewing, setPreviewing] = useState(false);
  const [advanced] = useState(() => Boolean(config.token_env) || Object.keys(config.settings).length > 0);
  const test = useMutation({ mutationFn: api.testSource, gcTime: 0 });
  const save = useMutation({ mutationFn: api.saveSource, gcTime: 0, onSuccess: () => refreshStatus().then(onClose) });
  const kind = kinds.find((each) => each.kind === config.kind) ?? first;

  function change(part: Partial<SourceConfig>) {
    setConfig({ ...config, ...part });
    test.reset();
    save.reset();
  }
  const draft: SourceDraft = {
    config: {
      ...config,
      name: config.name.trim(),
      url: config.url.trim(),
      token_env: variable.trim() || null,
      settings: Object.fromEntries(Object.entries(config.settings).filter(([, value]) => value !== "")),
    },
    token: variable.trim() && namedFor !== (source && originOf(source.config.url)) ? (token ?? "") : token,
    existing: source !== undefined,
  };
  const settings = (required: boolean) =>
    kind.settings
      .filter((setting) => setting.required === required)
      .map(({ key, label, help, placeholder }) => (
        <Field
          key={key}
          name={key}
          label={label}
          help={help}
          placeholder={placeholder}
          isRequired={required}
          value={config.settings[key] ?? ""}
          onChange={(value) => change({ settings: { ...config.settings, [key]: value } })}
        />
      ));
  const keepsToken = source?.has_token && token === null;
  const failure = save.error ?? test.error;

  const form = (
    <Form onSubmit={() => !save.isPending && save.mutate(draft)}>
      {!source && kinds.length > 1 && (
        <Segments
          label="Kind of source"
          value={kind.kind}
          options={kinds.map((each) => [each.kind, each.label])}
          onChange={(kind) => change({ kind, settings: {} })}
        />
      )}
      {demo && !source && (
        <Notice tone="warning">
          This adds it to the demo, among made-up runs. Leave the demo to add it to your own data.
        </Notice>
      )}
      <div className="source-kind">
        <b>{kind.label}</b>
        <p>{kind.description}</p>
        <p className="muted small">{kind.verified}</p>
      </div>
      <Field
        label="Name"
        name="name"
        placeholder="production"
        isRequired
        autoFocus={!source}
        isDisabled={Boolean(source)}
        value={config.name}
        onChange={(name) => change({ name })}
      />
      <Field
        label="Address"
        name="url"
        placeholder={kind.example_url}
        isRequired
        value={config.url}
        onChange={(url) => change({ url })}
      />
      {settings(true)}
      <Field
        label="Token (optional)"
        name="token"
        type="password"
        placeholder={keepsToken ? "Saved. It is kept unless the address moves to another server." : ""}
        help={
          secrets === "keychain"
            ? "Kept in the system's keychain."
            : `No keychain is available, so it is kept in a file that only ${host.server ? "the server's" : "your"} user can read.`
        }
        value={token ?? ""}
        onChange={(typed) => {
          setToken(typed || null);
          change({});
        }}
      />
      {source?.has_token && (
        <button type="button" className="link small" onClick={() => setToken(token === "" ? null : "")}>
          {token === "" ? "The saved token will be removed. Keep it" : "Remove the saved token"}
        </button>
      )}
      <details open={advanced} className="advanced">
        <summary>More settings</summary>
        <div className="stack">
          <Field
            label="Token from an environment variable"
            help={
              hasMoved
                ? `The address is now another server's. If that may have the token in ${config.token_env}, type the name again.`
                : "The variable's name. Watchdesk reads the token from it and stores none."
            }
            value={variable}
            onChange={(token_env) => {
              if (source) setNamedFor(originOf(config.url));
              change({ token_env });
            }}
          />
          {settings(false)}
        </div>
      </details>
      <div className="stack form-end">
        <Outcome>
          <Refusal error={failure} />
          {test.data?.outcome === "failed" && <Problem problem={test.data.problem} />}
          {test.data?.outcome === "ok" && (
            <Notice tone="ok" role="status">
              <b>The connection works.</b> <Marked text={test.data.message} />
            </Notice>
          )}
        </Outcome>
        <footer>
          <Button isPending={test.isPending} isDisabled={!draft.config.url} onPress={() => test.mutate(draft)}>
            Test connection
          </Button>
          {kind.abilities.includes("preview") && (
            <Button isDisabled={!draft.config.url} onPress={() => setPreviewing(true)}>
              Preview mapping
            </Button>
          )}
          <span className="grow" />
          <Button onPress={onClose}>Cancel</Button>
          <Button type="submit" look="primary" isPending={save.isPending}>
            Save
          </Button>
        </footer>
      </div>
    </Form>
  );
  // Beside the form, because React would pass the preview's own submit up to it.
  return (
    <>
      {form}
      {previewing && <MappingPreview draft={draft} onClose={() => setPreviewing(false)} />}
    </>
  );
}

export function SourceDialog({ source, onClose }: Props) {
  const { data: kinds, error, refetch } = useSourceKinds();
  const first = kinds?.[0];
  return (
    <Dialog title={source ? `Edit ${source.config.name}` : "Connect a source"} onClose={onClose}>
      {kinds && first ? (
        <WithRoleOnceSetUp needs="admin" what={source ? "Changing a source" : "Connecting a source"}>
          <SourceForm kinds={kinds} first={first} source={source} onClose={onClose} />
        </WithRoleOnceSetUp>
      ) : (
        <Pending what="the form" error={error} retry={refetch} />
      )}
    </Dialog>
  );
}
