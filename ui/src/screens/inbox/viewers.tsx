import { useQuery } from "@tanstack/react-query";
import { Eye } from "lucide-react";
import { useEffect } from "react";
import { useIsWatching } from "../../app/context";
import { api, host } from "../../backend";
import type { ExecutionId } from "../../generated/types";

/** The server forgets a tab after eight seconds of silence. */
const REPEAT_MS = 3000;
const NAMES = new Intl.ListFormat("en");

/** Lets the others see that this request is open here, for as long as it can be seen. */
export function useViewing(id: ExecutionId) {
  const watching = useIsWatching();
  useEffect(() => {
    if (!watching || !host.server) return;
    const tab = Math.random().toString(36).slice(2);
    // One after the other, so that leaving is heard last. The next one makes up for a failure.
    let told: Promise<unknown> = Promise.resolve();
    const tell = (open: ExecutionId | null) => {
      told = told.then(() => api.viewRequest(tab, open)).catch(() => null);
    };
    tell(id);
    const timer = setInterval(() => tell(id), REPEAT_MS);
    return () => {
      clearInterval(timer);
      tell(null);
    };
  }, [id, watching]);
}

/** The other people who have a request open. */
export function Viewers({ id, short = false }: { id: ExecutionId; short?: boolean }) {
  const { data: names } = useQuery({
    queryKey: ["viewers"],
    queryFn: api.requestViewers,
    select: (all) => all.find((one) => one.id === id)?.names,
    enabled: host.server !== null,
  });
  if (!names) return null;
  const said = `${NAMES.format(names)} ${names.length === 1 ? "has" : "have"} this open`;
  return (
    <span className="viewers" title={said}>
      <Eye />
      <span className="line">{short ? names.join(", ") : said}</span>
    </span>
  );
}
