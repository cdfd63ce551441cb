import { useQuery } from "@tanstack/react-query";
import { api } from "../backend";
import { CopyButton } from "../components/Button";
import { Failed, Loading } from "../components/States";
import type { ExecutionId } from "../generated/types";
import { Marked } from "../text/Marked";
import { plain } from "../text/marks";

export function RawJson({ id, step }: { id: ExecutionId; step: string | null }) {
  const { data, error, refetch } = useQuery({
    queryKey: ["live", "raw", id, step],
    queryFn: () => api.rawJson(id, step),
    gcTime: 0,
  });
  if (data === undefined)
    return error ? <Failed what="the raw JSON" error={error} retry={refetch} /> : <Loading what="the raw JSON" />;
  return (
    <div className="raw">
      <CopyButton text={plain(data)} label="Copy, masked" />
      <pre className="prose">
        <Marked text={data} limit={30_000} />
      </pre>
    </div>
  );
}
