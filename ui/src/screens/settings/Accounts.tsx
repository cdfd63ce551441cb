import { Plus, Trash2, Users } from "lucide-react";
import { type ComponentType, useState } from "react";
import { AdminOnly } from "../../access/AdminOnly";
import { NewCodeDialog } from "../../access/Recovery";
import { ROLE_HELP, useAccess, useHasRole, useMayConfigure } from "../../access/roles";
import { changeConfig, useConfig } from "../../app/data";
import { openDialog } from "../../app/dialogs";
import { attempt } from "../../app/toasts";
import { host } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Choice } from "../../components/Choice";
import { Page, Section, Setting } from "../../components/Layout";
import { Empty } from "../../components/States";
import type { Account } from "../../generated/types";
import { plural } from "../../lib/format";
import { AddDialog, PassphraseDialog, RemoveAccountDialog, RoleDialog } from "./AccountDialogs";

const IDLE_SECONDS = [60, 300, 600, 900, 1800, 3600, 4 * 3600, 8 * 3600];

function exactly(seconds: number): string {
  if (seconds % 3600 === 0) return plural(seconds / 3600, "hour");
  return seconds % 60 === 0 ? plural(seconds / 60, "minute") : plural(seconds, "second");
}

const IDLE = host.server ? "Sign out when idle" : "Lock when idle";

function IdleTime() {
  const seconds = useConfig().data?.accounts.lock_after_seconds;
  const may = useMayConfigure();
  if (seconds === undefined) return null;
  return (
    <Choice
      label={IDLE}
      isDisabled={!may}
      value={seconds}
      options={[...new Set([...IDLE_SECONDS, seconds])].sort((a, b) => a - b).map((each) => [each, exactly(each)])}
      onChange={(lock_after_seconds) => attempt(changeConfig(() => ({ accounts: { lock_after_seconds } })))}
    />
  );
}

type AccountDialog = ComponentType<{ account: Account; onClose: () => void }>;

function AccountsPage() {
  const { accounts, signed_in } = useAccess();
  const isAdmin = useHasRole("admin");
  const [open, setOpen] = useState<{ Dialog: AccountDialog; account: Account } | null>(null);
  const opener = (Dialog: AccountDialog, account: Account | null) => () => account && setOpen({ Dialog, account });
  const add = isAdmin && (
    <Button icon={Plus} onPress={opener(AddDialog, signed_in)}>
      Add an account
    </Button>
  );
  return (
    <Page>
      <AdminOnly what="accounts" />
      <Section title="Accounts" aside={add}>
        <div className="card settings">
          {accounts.length === 0 && (
            <Empty
              icon={Users}
              title="No account exists yet"
              action={
                <Button look="primary" onPress={() => openDialog({ type: "sign-in" })}>
                  Set up the first admin
                </Button>
              }
            >
              Until one does, anyone here can approve, start runs and change the settings, and nobody can reveal a
              masked value.
            </Empty>
          )}
          {accounts.map((account) => {
            const own = account.name === signed_in?.name;
            return (
              <div key={account.name} className="account" data-account={account.name}>
                <p className="grow">
                  {account.name}
                  {own && " (you)"} <i className="badge">{account.role}</i>
                  <span>{ROLE_HELP[account.role]}</span>
                </p>
                {(own || isAdmin) && (
                  <Button onPress={opener(PassphraseDialog, account)}>{own ? "Change" : "Reset"} passphrase…</Button>
                )}
                {isAdmin && <Button onPress={opener(RoleDialog, account)}>Change role…</Button>}
                {isAdmin && (
                  <IconButton
                    icon={Trash2}
                    label={`Remove ${account.name}`}
                    onPress={opener(RemoveAccountDialog, account)}
                  />
                )}
              </div>
            );
          })}
        </div>
      </Section>
      <Section title="Protection">
        <div className="card settings">
          <Setting label={IDLE} help="After this long without a key or a click, whoever is there must sign in again.">
            <IdleTime />
          </Setting>
          <Setting label="Recovery code" help="The only way back in if every admin's passphrase is lost.">
            <Button isDisabled={!isAdmin} onPress={opener(NewCodeDialog, signed_in)}>
              New recovery code…
            </Button>
          </Setting>
        </div>
      </Section>
      {open && <open.Dialog account={open.account} onClose={() => setOpen(null)} />}
    </Page>
  );
}

/** A lock closes its dialogs, with what was typed or shown in them. */
export function Accounts() {
  return <AccountsPage key={useAccess().signed_in?.name} />;
}
