import { useMutation } from "@tanstack/react-query";
import { WithRoleOnceSetUp } from "../access/SignedIn";
import { refreshStatus, reloadExecutions } from "../app/data";
import { api } from "../backend";
import { Button } from "../components/Button";
import { Dialog, Outcome } from "../components/Dialog";
import { Refusal } from "../components/States";
import { plural } from "../lib/format";

export type Removal = { name: string; executions: number; fetched: boolean };

export function RemoveDialog({ name, executions, fetched, onClose }: Removal & { onClose: () => void }) {
  const remove = useMutation({
    mutationFn: (deleteData: boolean) => api.removeSource(name, deleteData),
    onSuccess: () => Promise.all([refreshStatus(), reloadExecutions()]).then(onClose),
  });
  const button = (deleteData: boolean) => ({
    isPending: remove.isPending && remove.variables === deleteData,
    isDisabled: remove.isPending && remove.variables !== deleteData,
    onPress: () => remove.mutate(deleteData),
  });
  const held = plural(executions, "execution");
  return (
    <Dialog title={`Remove ${name}?`} onClose={onClose}>
      <p>
        {fetched
          ? `Watchdesk stops syncing with it and forgets its token. You can keep its ${held} here, or delete them. Nothing changes at the source.`
          : `This deletes its ${held} from Watchdesk for good. The name returns if more are sent under it.`}
      </p>
      <WithRoleOnceSetUp needs="admin" what="Removing a source">
        <Outcome>
          <Refusal error={remove.error} />
        </Outcome>
        <footer>
          <Button onPress={onClose}>Cancel</Button>
          {fetched && <Button {...button(false)}>Remove, keep data</Button>}

          <Button look="danger" {...button(true)}>
            Remove and delete data
          </Button>
        </footer>
      </WithRoleOnceSetUp>
    </Dialog>
  );
}
