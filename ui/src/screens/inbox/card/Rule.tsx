import { useQuery } from "@tanstack/react-query";
import { UserCheck, Users } from "lucide-react";
import { useAccess } from "../../../access/roles";
import { api } from "../../../backend";
import { Notice } from "../../../components/States";
import { Ago } from "../../../components/Time";
import type { ApprovalRule, RequestRow, RequestView } from "../../../generated/types";
import { whatWasDone } from "../../../requests/words";

/** What the rules ask of whoever approves this request, if anything. */
export function useApprovalRule({ id, state }: RequestRow): ApprovalRule | null {
  const who = useAccess().signed_in;
  const { data } = useQuery({
    queryKey: ["inbox", "rule", id, who?.name, who?.role],
    queryFn: () => api.approvalRule(id),
    enabled: state === "open",
    gcTime: 0,
  });
  return (state === "open" && data) || null;
}

/** Who must approve, who has, and why this person cannot. */
export function RuleNotice({ view: { row, decision, can_agree }, rule }: { view: RequestView; rule: ApprovalRule }) {
  const first = row.first_approval;
  return (
    <div className="card-rule" title={`Rule: ${rule.rules.join("; ")}`}>
      <Notice tone={first || rule.shortage ? "warning" : "info"} icon={first ? UserCheck : Users} role="status">
        {first ? (
          <p>
            <b>
              {whatWasDone(decision?.verbs ?? ["approve"])} by {first.by}
            </b>{" "}
            <span className="muted small">
              <Ago at={first.at} />
            </span>
            <br />
            Waiting for a second person{rule.is_first ? "." : ". Approving anything else starts over."}
            {first.replaces && ` ${first.replaces} had approved something else, which no longer counts.`}
            {!can_agree && " What was typed holds protected values, and was not kept over a restart: type it again."}
          </p>
        ) : (
          <p>
            <b>Needs {rule.needs}.</b> {rule.people > 1 ? "One rejection is enough." : "Anyone can reject it."}
          </p>
        )}
        {rule.shortage ? <p>{rule.shortage}</p> : rule.objection && <p>You cannot approve: {rule.objection}.</p>}
        {rule.is_from_any_source && (
          <p className="muted small">Its sender's token has no fixed source, so the rules of every source hold.</p>
        )}
      </Notice>
    </div>
  );
}
