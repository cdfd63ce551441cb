import { useQuery } from "@tanstack/react-query";
import { Plus, Send, Trash2, Webhook as WebhookIcon } from "lucide-react";
import { useState } from "react";
import { AdminOnly } from "../../access/AdminOnly";
import { useAccess, useMayConfigure } from "../../access/roles";
import { useApp } from "../../app/context";
import { refreshStatus } from "../../app/data";
import { toast } from "../../app/toasts";
import { api } from "../../backend";
import { Button, IconButton, OnceButton } from "../../components/Button";
import { Page, Section } from "../../components/Layout";
import { Empty, Pending } from "../../components/States";
import { Ago } from "../../components/Time";
import type { Webhook } from "../../generated/types";
import { plural, roughly } from "../../lib/format";
import { useNow } from "../../lib/hooks";
import { HealthBadge } from "../../sources/SourceCard";
import { AddWebhookDialog, ALL_KINDS, FORMATS, KINDS, RemoveWebhookDialog } from "./WebhookDialogs";

async function test(name: string) {
  const { delivered, message } = await api.testWebhook(name);
  toast.set({ id: `webhook ${name}`, tone: delivered ? "ok" : "error", text: `Tested ${name}. ${message}` });
  await refreshStatus();
}

function Queue({ queued, next_attempt_at }: Webhook) {
  const wait = (next_attempt_at ? Date.parse(next_attempt_at) : 0) - useNow();
  return ` ${plural(queued, "alert")} queued${wait < 1000 ? "" : `, next try in ${roughly(wait)}`}.`;
}

function WebhookRow({ webhook, onRemove }: { webhook: Webhook; onRemove: () => void }) {
  const { name, format, kinds, health, last_delivered_at, last_failure, queued, given_up } = webhook;
  const may = useMayConfigure();
  return (
    <div className="webhook" data-webhook={name}>
      <p className="grow">
        {name} <i className="badge">{FORMATS[format]}</i>
        <span>
          {kinds.length === ALL_KINDS.length ? "Every kind of alert" : kinds.map((k) => KINDS[k]).join(" · ")}
        </span>
        <span>
          {last_delivered_at ? (
            <>
              Last delivered <Ago at={last_delivered_at} />.
            </>
          ) : (
            "Nothing delivered yet."
          )}
          {queued > 0 && <Queue {...webhook} />}
          {given_up > 0 && ` ${plural(given_up, "alert")} given up on after three days.`}
        </span>
        {last_failure && (
          <span className="webhook-failure">
            Failed <Ago at={last_failure.at} />: {last_failure.message}
          </span>
        )}
      </p>
      {health !== "new" && <HealthBadge health={health} />}
      {may && (
        <OnceButton icon={Send} action={() => test(name)}>
          Send a test
        </OnceButton>
      )}
      {may && <IconButton icon={Trash2} label={`Remove ${name}`} onPress={onRemove} />}
    </div>
  );
}

function AlertsPage() {
  const { data: webhooks, error, refetch } = useQuery({ queryKey: ["status", "webhooks"], queryFn: api.webhooks });
  const [may, { demo }] = [useMayConfigure(), useApp()];
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<Webhook | null>(null);
  if (!webhooks) return <Pending what="the webhooks" error={error} retry={refetch} />;
  const add = may && !demo && (
    <Button icon={Plus} onPress={() => setAdding(true)}>
      Add a webhook
    </Button>
  );
  return (
    <Page>
      {!demo && <AdminOnly what="webhooks" />}
      <Section title="Webhooks" aside={add}>
        <div className="card settings">
          {webhooks.length === 0 && (
            <Empty icon={WebhookIcon} title="No webhook yet">
              {demo
                ? "The demo sends nothing. Leave it to add a webhook."
                : "Add one to hear in Slack, or in a service of your own, when a request waits or something breaks."}
            </Empty>
          )}
          {webhooks.map((webhook) => (
            <WebhookRow key={webhook.name} webhook={webhook} onRemove={() => setRemoving(webhook)} />
          ))}
        </div>
        <p className="footnote">
          An alert holds a kind, a count, masked names and a link, and can decide nothing. Alerts are sent while
          Watchdesk runs, and tried again for up to three days.
        </p>
      </Section>
      {adding && <AddWebhookDialog onClose={() => setAdding(false)} />}
      {removing && <RemoveWebhookDialog webhook={removing} onClose={() => setRemoving(null)} />}
    </Page>
  );
}

/** A lock closes its dialogs, with the URL or the secret in them. */
export function Alerts() {
  return <AlertsPage key={useAccess().signed_in?.name} />;
}
