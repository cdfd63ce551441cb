import { Paperclip, ShieldAlert, ShieldCheck } from "lucide-react";
import { Facts } from "../../components/Layout";
import { Time } from "../../components/Time";
import type { Attachment, Inbound } from "../../generated/types";
import { bytes, duration } from "../../lib/format";
import { Line } from "../../text/Marked";

/** One of the two sender checks. Neither follows from the other, and an unknown one is left out. */
function check(passed: boolean | null, [yes, no]: [string, string], help: string) {
  return (
    passed !== null && (
      <span className="toned" data-tone={passed ? "ok" : "warning"} title={help}>
        {passed ? <ShieldCheck /> : <ShieldAlert />} {passed ? yes : no}
      </span>
    )
  );
}

function Attached({ file }: { file: Attachment }) {
  const help = [file.media_type, file.deferred && "downloaded just before the run"].filter(Boolean).join(", ");
  return (
    <li className="row" title={help}>
      <Paperclip role="img" aria-hidden={false} aria-label="Attachment:" />
      <Line text={file.name} />
      {file.bytes !== null && <span className="muted">{bytes(file.bytes)}</span>}
    </li>
  );
}

export function InboundFacts({ inbound }: { inbound: Inbound }) {
  const { reactions, attachments, received_at, sent_at } = inbound;
  const identity = "Whether the sender proved that they own the identity that they were matched to.";
  const origin = "Whether the messaging provider vouched for where the message came from.";
  return (
    <section className="inbound stack" aria-label="Inbound message">
      <Facts
        look="strip"
        facts={[
          ["Sender", inbound.sender],
          ["Venue", inbound.venue],
          ["Identity", check(inbound.sender_verified, ["Proved", "Not proved"], identity)],
          ["Origin", check(inbound.provider_vouched, ["Vouched for", "Not vouched for"], origin)],
          ["Sent", !received_at && sent_at && <Time at={sent_at} />],
          ["Reactions", reactions.length > 0 && reactions.join(" ")],
        ]}
      />
      {attachments.length > 0 && (
        <ul className="attachments small">
          {attachments.map((file, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: attachments have no id and keep their order
            <Attached key={index} file={file} />
          ))}
        </ul>
      )}
    </section>
  );
}

export function ReplyFacts({ latency, delivery }: { latency: number | null; delivery: string | null }) {
  const facts = [
    latency !== null && `Replied ${duration(latency)} after receipt`,
    delivery && `Delivery: ${delivery.replaceAll("_", " ")}`,
  ];
  const known = facts.filter(Boolean).join(" · ");
  return known && <Line text={known} className="reply-facts muted small" />;
}
