import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { AdminOnly } from "../../access/AdminOnly";
import { NewPassphrase } from "../../access/NewPassphrase";
import { useAccess, useMayConfigure } from "../../access/roles";
import { changeConfig, useConfig, useFigure } from "../../app/data";
import { attempt, toast, toastFailure } from "../../app/toasts";
import { host } from "../../backend";
import { ActionForm } from "../../components/ActionForm";
import { Button } from "../../components/Button";
import { Choice } from "../../components/Choice";
import { Dialog } from "../../components/Dialog";
import { Page, Section } from "../../components/Layout";
import type { Retention } from "../../generated/types";
import { bytes, plural } from "../../lib/format";

const LIMITS = {
  max_age_days: {
    label: "Keep executions",
    choices: [7, 14, 30, 90, 180, 365],
    none: "For ever",
    words: (days: number) => plural(days, "day"),
    removes: (limit: string) => `Executions that have been quiet for more than ${limit} are removed`,
  },
  max_size_mb: {
    label: "Size limit",
    choices: [500, 1000, 2000, 5000, 10_000, 50_000],
    none: "No limit",
    words: (size: number) => (size % 1000 === 0 ? `${size / 1000} GB` : `${size} MB`),
    removes: (limit: string) => `Whenever the database is larger than ${limit}, the oldest executions are removed`,
  },
} satisfies Record<keyof Retention, unknown>;

/** Asks first if the new limit is the tighter one, since that removes data at once. */
function Limit({ name }: { name: keyof Retention }) {
  const { label, choices, none, words, removes } = LIMITS[name];
  const saved = useConfig().data?.retention[name];
  const may = useMayConfigure();
  const [tighter, setTighter] = useState<number | null>(null);
  if (saved === undefined) return null;
  const save = (limit: number) => changeConfig(({ retention }) => ({ retention: { ...retention, [name]: limit } }));
  const close = () => setTighter(null);
  return (
    <>
      <Choice
        label={label}
        isDisabled={!may}
        value={saved}
        options={[...new Set([0, saved, ...choices])].sort((a, b) => a - b).map((n) => [n, n ? words(n) : none])}
        onChange={(limit) => (limit > 0 && (saved === 0 || limit < saved) ? setTighter(limit) : attempt(save(limit)))}
      />
      {tighter !== null && (
        <Dialog title="Remove old executions" onClose={close}>
          <ActionForm submit="Set the limit" look="danger" action={() => save(tighter).then(close)} onCancel={close}>
            <p>{removes(words(tighter))}, starting now. This cannot be undone.</p>
            <p className="muted">The change goes into the audit log.</p>
          </ActionForm>
        </Dialog>
      )}
    </>
  );
}

async function backUp(passphrase: string | null) {
  const backup = await host.local?.backUp(passphrase);
  if (backup) toast.set({ tone: "info", text: `Wrote a backup of ${bytes(backup.bytes)}.` });
  return Boolean(backup);
}

function BackupPassphraseDialog({ onClose }: { onClose: () => void }) {
  const [passphrase, setPassphrase] = useState("");
  const action = async () => (await backUp(passphrase)) && onClose();
  return (
    <Dialog title="A passphrase for this backup" onClose={onClose}>
      <ActionForm submit="Choose the file…" action={action} onCancel={onClose}>
        <p>
          No admin exists yet, so the backup must hold the keys to every masked value. This passphrase locks them, and
          restoring on another machine needs it. Once an admin is set up, a backup needs none.
        </p>
        <NewPassphrase autoFocus value={passphrase} onChange={setPassphrase} />
      </ActionForm>
    </Dialog>
  );
}

function Backups() {
  const { accounts } = useAccess();
  const [isAsking, setAsking] = useState(false);
  const writing = useMutation({ mutationFn: () => backUp(null), onError: toastFailure });
  return (
    <Section title="Backup">
      {isAsking && <BackupPassphraseDialog onClose={() => setAsking(false)} />}
      <div className="card settings">
        <div>
          <p className="grow">
            Back up to a file
            <span>
              Everything but tokens. To put it back, quit and run <code>watchdesk restore FILE</code>.
            </span>
          </p>
          <Button
            isPending={writing.isPending}
            onPress={() => (accounts.length === 0 ? setAsking(true) : writing.mutate())}
          >
            Back up…
          </Button>
        </div>
      </div>
    </Section>
  );
}

function ServerBackups() {
  return (
    <Section title="Backup">
      <p className="card muted">
        Run <code>watchdesk backup FILE</code> on the server. It can go on serving meanwhile.
      </p>
    </Section>
  );
}

export function DataSettings() {
  const databaseBytes = useFigure("database_bytes");
  return (
    <Page>
      <AdminOnly what="retention" />
      <Section title="Retention">
        <div className="card settings">
          <div>
            <p className="grow">
              Keep executions<span>A run that waits for a person always stays, and so does the audit log.</span>
            </p>
            <Limit name="max_age_days" />
          </div>
          <div>
            <p className="grow">
              Size limit
              <span>The database takes {bytes(databaseBytes)} now. Past the limit, the oldest go first.</span>
            </p>
            <Limit name="max_size_mb" />
          </div>
        </div>
      </Section>
      {host.local ? <Backups /> : <ServerBackups />}
    </Page>
  );
}
