import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { toast, toastFailure } from "../app/toasts";
import { host } from "../backend";
import { Button } from "../components/Button";
import type { ExecutionId } from "../generated/types";
import { plural } from "../lib/format";

function saved(masked: number | null) {
  if (masked === null) return;
  const labels = ` The file has labels in place of ${plural(masked, "masked value")}, to fill in before you use it.`;
  toast.set({ tone: "info", text: `Saved.${masked > 0 ? labels : ""}` });
}

export function SaveOutput({ id, as }: { id: ExecutionId; as: string }) {
  const save = useMutation({ mutationFn: () => host.saveOutput(id), onSuccess: saved, onError: toastFailure });
  return (
    <p className="row footnote">
      <Button icon={Download} isPending={save.isPending} onPress={() => save.mutate()}>
        Save as {as}…
      </Button>
      Masked values stay masked.
    </p>
  );
}
