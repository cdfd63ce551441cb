import { useQuery } from "@tanstack/react-query";
import { api } from "../../../backend";
import type { ExecutionId } from "../../../generated/types";

/** Live, since the steps that suggest values may arrive after the question. */
export const useForm = (id: ExecutionId, call: number | null = null) =>
  useQuery({ queryKey: ["live", "form", id, call], queryFn: () => api.requestForm(id, call) });
