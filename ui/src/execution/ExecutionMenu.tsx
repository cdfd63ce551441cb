import { ArrowUpRight, ClipboardCopy, Download, Ellipsis, Link, Trash2 } from "lucide-react";
import { useState } from "react";
import { Separator } from "react-aria-components";
import { copyLink, copyReport } from "../app/destinations";
import { openDialog } from "../app/dialogs";
import { reportExport } from "../app/exporting";
import { keysOf, useShortcut } from "../app/shortcuts";
import { api, host } from "../backend";
import { IconButton } from "../components/Button";
import { LinkDialog } from "../components/ExternalLink";
import { DropMenu, Item } from "../components/Menu";
import type { ExecutionView } from "../generated/types";

export function ExecutionMenu({ view: { summary, link, platform_url } }: { view: ExecutionView }) {
  const { id, agent, external_id } = summary;
  const [leaving, setLeaving] = useState(false);
  const save = () => reportExport(host.exportExecution(id));
  useShortcut("copyLink", () => copyLink(link));
  useShortcut("exportOne", save);
  const name = agent === null ? external_id : `${agent} (${external_id})`;
  const erase = () => openDialog({ type: "erase", target: { type: "executions", ids: [id] }, name });
  return (
    <>
      <DropMenu button={<IconButton icon={Ellipsis} label="More for this execution" />}>
        <Item icon={Link} label="Copy the link" keys={keysOf("copyLink")} onAction={() => copyLink(link)} />
        <Item icon={ClipboardCopy} label="Copy a report" onAction={() => copyReport(api.executionReport(id))} />
        {platform_url && <Item icon={ArrowUpRight} label="Open on its platform…" onAction={() => setLeaving(true)} />}
        <Item icon={Download} label="Export as JSON…" onAction={save} />
        <Separator className="menu-line" />
        <Item icon={Trash2} label="Erase this execution…" onAction={erase} />
      </DropMenu>
      {leaving && platform_url && (
        <LinkDialog url={platform_url} from="the source's settings" onClose={() => setLeaving(false)} />
      )}
    </>
  );
}
