import { useQuery } from "@tanstack/react-query";
import { CirclePlay, MessageSquareReply } from "lucide-react";
import { api } from "../backend";
import { IconButton } from "../components/Button";
import type { ExecutionId } from "../generated/types";
import { prepareRun } from "./draft";

export function useNextStart(execution: ExecutionId | null) {
  const queryFn = () => (execution ? api.nextStart(execution) : null);
  return useQuery({ queryKey: ["live", "next-start", execution], queryFn }).data;
}

/** In an execution's header, where its source can start runs. */
export function NextStartButtons({ execution }: { execution: ExecutionId }) {
  const next = useNextStart(execution);
  if (!next) return null;
  const { again, conversation, input_is_masked } = next;
  const { source, agent, environment } = again;
  return (
    <>
      <IconButton
        icon={CirclePlay}
        label="Run again"
        onPress={() => prepareRun({ ...again, inputLeftOut: input_is_masked })}
      />
      {conversation && (
        <IconButton
          icon={MessageSquareReply}
          label="Continue the conversation"
          onPress={() => prepareRun({ source, agent, environment, conversation })}
        />
      )}
    </>
  );
}
