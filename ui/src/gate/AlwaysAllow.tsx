import { ShieldCheck } from "lucide-react";
import { useState } from "react";
import { useMayConfigure } from "../access/roles";
import { refreshInbox } from "../app/data";
import { api } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/States";
import type { RequestView } from "../generated/types";
import { Marked } from "../text/Marked";

/** For an admin, on the card of a call that a gate holds. */
export function AlwaysAllow({ view: { row, gate, calls } }: { view: RequestView }) {
  const may = useMayConfigure();
  const [asking, setAsking] = useState(false);
  const [call] = calls;
  if (!may || gate === null || !call || row.state !== "open") return null;
  const close = () => setAsking(false);
  const allow = () => api.alwaysAllow({ id: row.id, digest: row.digest }).then(refreshInbox).then(close);
  return (
    <div className="row">
      <Button icon={ShieldCheck} onPress={() => setAsking(true)}>
        Always allow this tool
      </Button>
      {asking && (
        <Dialog title="Always allow this tool?" onClose={close}>
          <ActionForm
            submit="Always allow, and approve"
            look={row.risk === "high" ? "danger" : "primary"}
            action={allow}
            onCancel={close}
          >
            <p>
              This call is approved as the agent made it. From now on, every agent may call{" "}
              <code>
                <Marked text={call.tool} />
              </code>{" "}
              on <code>{gate}</code> with any arguments, and nobody is asked.
            </p>
            {row.risk === "high" && (
              <Notice tone="warning">
                <b>High risk.</b> This tool may change or destroy data.
              </Notice>
            )}
            <p className="muted">The calls are still recorded. You can remove the rule under Settings → Gate.</p>
          </ActionForm>
        </Dialog>
      )}
    </div>
  );
}
