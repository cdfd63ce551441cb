import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { AdminOnly } from "../../access/AdminOnly";
import { useAccess, useMayConfigure } from "../../access/roles";
import { api } from "../../backend";
import { ActionForm } from "../../components/ActionForm";
import { Button, CopyButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Field } from "../../components/Field";
import { Page, Section } from "../../components/Layout";
import { Refusal } from "../../components/States";
import { Ago } from "../../components/Time";
import type { NewToken, TokenRow } from "../../generated/types";
import { takeFocus } from "../../lib/hooks";

function AddDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [source, setSource] = useState("");
  const [added, setAdded] = useState<NewToken | null>(null);
  const add = () => api.addToken(name, source.trim() || null).then(setAdded);
  return (
    <Dialog title={added ? `Token for ${added.name}` : "Add a token"} onClose={onClose}>
      {added ? (
        <ActionForm
          key="added"
          submit="I have copied it"
          aside={<CopyButton text={added.token} label="Copy" />}
          action={async () => onClose()}
        >
          {/* The focus is kept off the button, so that a second Enter does not dismiss the token unread. */}
          <div ref={takeFocus} tabIndex={-1} className="stack unringed">
            <pre className="code new-token">{added.token}</pre>
            <p className="muted">
              It is shown only this once. The sender presents it as <code>Authorization: Bearer TOKEN</code>, and its
              runs appear under the source {added.source}.
            </p>
          </div>
        </ActionForm>
      ) : (
        <ActionForm submit="Add" onCancel={onClose} action={add}>
          <Field label="Name" name="name" isRequired autoFocus value={name} onChange={setName} />
          <Field
            label="Source"
            name="source"
            placeholder={name.trim() || "The same as the name"}
            help="All that it sends is filed under this. Give one source to services that share traces."
            value={source}
            onChange={setSource}
          />
        </ActionForm>
      )}
    </Dialog>
  );
}

function RevokeDialog({ token: { name, source }, onClose }: { token: TokenRow; onClose: () => void }) {
  return (
    <Dialog title={`Revoke ${name}?`} onClose={onClose}>
      <ActionForm submit="Revoke" look="danger" onCancel={onClose} action={() => api.revokeToken(name).then(onClose)}>
        <p>
          Whoever has this token is refused from now on, and its runs stay.{" "}
          {source === null ? (
            <>
              A new one takes its place, which <code>watchdesk token</code> prints.
            </>
          ) : (
            `Unless ${source} has another token, its waiting requests are withdrawn.`
          )}
        </p>
      </ActionForm>
    </Dialog>
  );
}

function TokensPage() {
  const { data: tokens = [], error } = useQuery({ queryKey: ["status", "tokens"], queryFn: api.tokens });
  const may = useMayConfigure();
  const [open, setOpen] = useState<TokenRow | "new" | null>(null);
  const close = () => setOpen(null);
  const add = may && (
    <Button icon={Plus} onPress={() => setOpen("new")}>
      Add a token
    </Button>
  );
  return (
    <Page>
      <AdminOnly what="tokens" />
      <Section title="Senders’ tokens" aside={add}>
        <p className="muted tokens-intro">
          Give each agent, exporter or gate its own. It can then write only to its source, collect only its own
          decisions, and be revoked alone. No token can read runs or decide.
        </p>
        <Refusal error={error} />
        <div className="card settings">
          {tokens.map((token) => (
            <div key={token.name} className="token" data-token={token.name}>
              <p className="grow">
                {token.name}
                <span>
                  {token.source === null ? (
                    <>
                      Sends as any source. <code>watchdesk token</code> prints it.
                    </>
                  ) : (
                    `Sends as ${token.source}`
                  )}
                </span>
              </p>
              <span className="muted">
                {token.last_used_at ? (
                  <>
                    Last used <Ago at={token.last_used_at} />
                  </>
                ) : (
                  "No use recorded"
                )}
              </span>
              {may && (
                <Button aria-label={`Revoke ${token.name}`} onPress={() => setOpen(token)}>
                  Revoke…
                </Button>
              )}
            </div>
          ))}
        </div>
      </Section>
      {open === "new" ? <AddDialog onClose={close} /> : open && <RevokeDialog token={open} onClose={close} />}
    </Page>
  );
}

/** A lock closes its dialogs, with the token shown in them. */
export function Tokens() {
  return <TokensPage key={useAccess().signed_in?.name} />;
}
