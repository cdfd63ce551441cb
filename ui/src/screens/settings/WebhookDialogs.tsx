import { useState } from "react";
import { api } from "../../backend";
import { ActionForm } from "../../components/ActionForm";
import { CopyButton } from "../../components/Button";
import { Choice } from "../../components/Choice";
import { Dialog } from "../../components/Dialog";
import { Field } from "../../components/Field";
import { Toggle } from "../../components/Toggle";
import type { AlertKind, Webhook, WebhookConfig, WebhookFormat } from "../../generated/types";
import { plural } from "../../lib/format";
import { takeFocus } from "../../lib/hooks";

export const FORMATS: Record<WebhookFormat, string> = { slack: "Slack", signed: "Signed JSON" };

export const KINDS: Record<AlertKind, string> = {
  request: "New requests",
  deadline: "Requests near their deadline",
  problem: "New or returning problems",
  source_down: "Sources that are down",
  view_match: "New matches of saved views that notify",
};
export const ALL_KINDS = Object.keys(KINDS) as AlertKind[];

function AddForm({ onAdded, onCancel }: { onAdded: (secret: string | null) => void; onCancel: () => void }) {
  const [config, setConfig] = useState<WebhookConfig>({ name: "", format: "slack", kinds: ALL_KINDS, ca_file: null });
  const [url, setUrl] = useState("");
  const change = (part: Partial<WebhookConfig>) => setConfig({ ...config, ...part });
  const isSlack = config.format === "slack";
  return (
    <ActionForm submit="Add" onCancel={onCancel} action={() => api.addWebhook(config, url).then(onAdded)}>
      <div className="fields">
        <Field
          label="Name"
          name="name"
          placeholder="approvals"
          isRequired
          autoFocus
          value={config.name}
          onChange={(name) => change({ name })}
        />
        <Choice
          look="field"
          label="Format"
          value={config.format}
          options={Object.entries(FORMATS) as [WebhookFormat, string][]}
          onChange={(format) => change({ format })}
        />
      </div>
      <Field
        label="URL"
        name="url"
        placeholder={isSlack ? "https://hooks.slack.com/services/…" : "https://example.com/hooks/watchdesk"}
        help="It is kept as a secret, and not shown again."
        isRequired
        value={url}
        onChange={setUrl}
      />
      <fieldset className="alert-kinds">
        <legend>Send alerts of</legend>
        {ALL_KINDS.map((kind) => (
          <Toggle
            key={kind}
            label={KINDS[kind]}
            on={config.kinds.includes(kind)}
            onChange={(on) => change({ kinds: on ? [...config.kinds, kind] : config.kinds.filter((k) => k !== kind) })}
          />
        ))}
      </fieldset>
      <Field
        label="CA file"
        name="ca_file"
        placeholder="Only for a receiver with a certificate of your own authority"
        value={config.ca_file ?? ""}
        onChange={(ca_file) => change({ ca_file })}
      />
    </ActionForm>
  );
}

export function AddWebhookDialog({ onClose }: { onClose: () => void }) {
  const [secret, setSecret] = useState<string | null>(null);
  return (
    <Dialog title="Add a webhook" onClose={onClose}>
      {secret === null ? (
        <AddForm onAdded={(given) => (given === null ? onClose() : setSecret(given))} onCancel={onClose} />
      ) : (
        <ActionForm submit="Done" aside={<CopyButton text={secret} label="Copy" />} action={async () => onClose()}>
          {/* The focus is kept off the button, so that a second Enter does not dismiss the secret unread. */}
          <div ref={takeFocus} tabIndex={-1} className="stack unringed">
            <h3>Give the receiver its signing secret</h3>
            <pre className="code new-token">{secret}</pre>
            <p className="muted">
              It is shown only this once. With it, a Standard Webhooks library checks that a message is from here.
            </p>
          </div>
        </ActionForm>
      )}
    </Dialog>
  );
}

export function RemoveWebhookDialog({ webhook: { name, queued }, onClose }: { webhook: Webhook; onClose: () => void }) {
  return (
    <Dialog title={`Remove ${name}?`} onClose={onClose}>
      <ActionForm submit="Remove" look="danger" onCancel={onClose} action={() => api.removeWebhook(name).then(onClose)}>
        <p>
          It gets no more alerts, and its URL is forgotten.
          {queued > 0 && ` ${plural(queued, "queued alert")} will not be sent.`}
        </p>
      </ActionForm>
    </Dialog>
  );
}
