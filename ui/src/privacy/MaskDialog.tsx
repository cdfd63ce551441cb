import "./privacy.css";
import { ListFilter, ShieldOff } from "lucide-react";
import { useState } from "react";
import { REVEALED_BY, useHasRole } from "../access/roles";
import { WithRole } from "../access/SignedIn";
import { changeConfig, useConfig } from "../app/data";
import { toast } from "../app/toasts";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Facts } from "../components/Layout";
import { Notice } from "../components/States";
import type { ExecutionId } from "../generated/types";
import { takeFocus } from "../lib/hooks";
import { hintOf, kindOf, type Mask, shortFingerprint } from "../lib/marks";
import { listHolders } from "./holders";
import { Reveal } from "./Reveal";

function Allow({ entry, onClose }: { entry: string; onClose: () => void }) {
  async function allow() {
    await changeConfig(({ masking }) => ({ masking: { ...masking, allow: [...masking.allow, entry] } }));
    toast.set({ tone: "info", text: "The value is on the allow-list." });
    onClose();
  }
  return (
    <ActionForm submit="Allow" action={allow} onCancel={onClose}>
      <p ref={takeFocus} tabIndex={-1} className="unringed">
        <b>Allow it as a false hit?</b> In executions that arrive from now on, this value is stored and shown in clear,
        to everyone. Those that are stored keep their masks. You can take it off the allow-list in Settings.
      </p>
    </ActionForm>
  );
}

type Props = { mask: Mask; execution: ExecutionId; onClose: () => void };

export function MaskDialog({ mask, execution, onClose }: Props) {
  const isAdmin = useHasRole("admin");
  const [allowing, setAllowing] = useState(false);
  const entry = `fingerprint:${mask.fingerprint}`;
  const allowed = useConfig().data?.masking.allow.some((each) => each.startsWith(entry));
  function listOthers() {
    listHolders(mask.fingerprint);
    onClose();
  }
  return (
    <Dialog title="Masked value" onClose={onClose}>
      <div className="mask-facts">
        <Facts
          look="strip"
          facts={[
            ["Kind", mask.kind !== "value" && kindOf(mask)],
            ["Class", mask.class],
            ["Hint", hintOf(mask) || null],
            ["Fingerprint", mask.fingerprint ? <code key="digits">{shortFingerprint(mask)}</code> : null],
            ["Allow-list", allowed && mask.fingerprint ? "no longer masked in new executions" : null],
          ]}
        />
        {mask.fingerprint && (
          <div className="row">
            <Button icon={ListFilter} onPress={listOthers}>
              Other executions with this value
            </Button>
            {isAdmin && allowed === false && (
              <Button icon={ShieldOff} onPress={() => setAllowing(true)}>
                Allow as a false hit…
              </Button>
            )}
          </div>
        )}
      </div>
      {mask.variant === "" ? (
        <Notice tone="info">This value arrived already masked. It can only be revealed at its source.</Notice>
      ) : allowing && isAdmin ? (
        <Allow entry={`${entry} ${mask.kind}`} onClose={() => setAllowing(false)} />
      ) : (
        <WithRole needs={REVEALED_BY[mask.class]} what={`Revealing a ${mask.class} value`}>
          <Reveal valueId={`${execution}-${mask.variant}`} />
        </WithRole>
      )}
    </Dialog>
  );
}
