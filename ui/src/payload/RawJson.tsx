import { useQuery } from "@tanstack/react-query";
import { api } from "../backend";
import { CopyButton } from "../components/Button";
import { Pending } from "../components/States";
import type { ExecutionId } from "../generated/types";
import { plain } from "../lib/marks";
import { Marked } from "../text/Marked";

export function RawJson({ id, step }: { id: ExecutionId; step: string | null }) {
  const { data, error, refetch } = useQuery({
    queryKey: ["live", "raw", id, step],
    queryFn: () => api.rawJson(id, step),
    gcTime: 0,
  });
  if (data === undefined) return <Pending what="the raw JSON" error={error} retry={refetch} />;
  return (
    <div className="raw">
      <CopyButton text={plain(data)} label="Copy, masked" />
      <pre className="prose">
        <Marked text={data} limit={30_000} />
      </pre>
    </div>
  );
}
