import { useMutation, useQuery } from "@tanstack/react-query";
import { Server, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ConnectDialog } from "../access/ConnectDialog";
import { host } from "../backend";
import type { Desktop } from "../backend/backend";
import { Button } from "../components/Button";
import { Refusal } from "../components/States";
import { plural } from "../lib/format";

function ServerBar({ server, desktop }: { server: string; desktop: Desktop }) {
  const [isChanging, setIsChanging] = useState(false);
  const own = useQuery({ queryKey: ["own data"], queryFn: desktop.ownData, refetchInterval: 2000 }).data;
  const leave = useMutation({ mutationFn: desktop.disconnect });
  const news = own?.alarm ?? (own?.waiting ? `${plural(own.waiting, "request")} waiting` : null);
  return (
    <aside className="server-bar" aria-label="Server">
      <div className="row">
        <Server />
        <b className="line">{new URL(server).host}</b>
        <Button look="quiet" onPress={() => setIsChanging(true)}>
          Change…
        </Button>
        <span className="grow" />
        {news && (
          <span className="row own-news" role="status">
            <TriangleAlert />
            On this computer: {news}
          </span>
        )}
        <Button look="quiet" isPending={leave.isPending} onPress={() => leave.mutate()}>
          Back to this computer's data
        </Button>
      </div>
      <Refusal error={leave.error} />
      {isChanging && <ConnectDialog desktop={desktop} onClose={() => setIsChanging(false)} />}
    </aside>
  );
}

/** Above whatever a window shows of a server, so that there is a way out also when that does not answer. */
export function ServerFrame({ children }: { children: ReactNode }) {
  if (!host.server || !host.desktop) return children;
  return (
    <div className="server-frame">
      <ServerBar server={host.server} desktop={host.desktop} />
      <div>{children}</div>
    </div>
  );
}
