import { MapPinOff } from "lucide-react";
import { showRequest } from "../../../app/destinations";
import { OnwardButton } from "../../../components/Button";
import { ExternalLink } from "../../../components/ExternalLink";
import { Notice } from "../../../components/States";
import { Time } from "../../../components/Time";
import type { RequestView } from "../../../generated/types";
import { deciders, statusOf, whatWasDone } from "../../../requests/words";
import { Marked } from "../../../text/Marked";

/** Why a request is in its state, and where to go from there. */
export function StateNotice({ view: { row, elsewhere, elsewhere_url, replaced_by } }: { view: RequestView }) {
  const { state, note, verbs, decided_at, settled_at } = row;
  if (state === "open") {
    return (
      <>
        {elsewhere && (
          <Notice tone="info" icon={MapPinOff}>
            <b>This cannot be answered from here.</b> <Marked text={elsewhere} />{" "}
            {elsewhere_url && <ExternalLink url={elsewhere_url}>Go there…</ExternalLink>}
          </Notice>
        )}
        {note && (
          <Notice tone="warning" role="alert">
            <b>Open again.</b> <Marked text={note} />
          </Notice>
        )}
      </>
    );
  }
  const { label, icon, help, status } = statusOf(row);
  const decided = verbs.length > 0 && ["decided", "sending", "outcome_unknown", "delivered"].includes(state);
  const at = decided ? decided_at : settled_at;
  const tone = status === "completed" ? "ok" : status === "failed" ? "error" : replaced_by ? "warning" : "info";
  return (
    <Notice
      tone={tone}
      icon={icon}
      role="status"
      action={replaced_by && <OnwardButton onPress={() => showRequest(replaced_by)}>Show the new request</OnwardButton>}
    >
      <p>
        <b>{decided ? `${whatWasDone(verbs)} by ${deciders(row)}` : replaced_by ? "Replaced" : label}</b>{" "}
        {at && (
          <span className="muted small">
            <Time at={at} />
          </span>
        )}
      </p>
      <Marked text={note ?? help} />
    </Notice>
  );
}
