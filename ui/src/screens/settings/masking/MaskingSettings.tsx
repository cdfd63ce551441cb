import { AdminOnly } from "../../../access/AdminOnly";
import { useAccess, useMayTry } from "../../../access/roles";
import { useConfig } from "../../../app/data";
import { toast } from "../../../app/toasts";
import { ActionForm } from "../../../components/ActionForm";
import { Button } from "../../../components/Button";
import { Page } from "../../../components/Layout";
import { Pending } from "../../../components/States";
import { AllowList, Detectors, Rules } from "./Lists";
import { MaskStored } from "./MaskStored";
import { Trial } from "./Trial";
import { useDraft } from "./useDraft";
import { VisibilityRules } from "./Visibility";

export function MaskingSettings() {
  const { data: config, error, refetch } = useConfig();
  const { signed_in } = useAccess();
  const mayTry = useMayTry();
  const draft = useDraft(config?.masking);
  if (!draft) return <Pending what="the rules" error={error} retry={refetch} />;

  const { masking, unsaved } = draft;
  const save = async () => {
    await draft.save();
    toast.set({ tone: "info", text: "Saved. The rules hold for what arrives from now on." });
  };
  return (
    <>
      <Page>
        <AdminOnly what="what is masked" />
        <Rules {...draft} />
        {mayTry && <Trial key={signed_in?.name} masking={masking} />}
        <MaskStored unsaved={unsaved} />
        <VisibilityRules {...draft} />
        <Detectors {...draft} />
        <AllowList {...draft} />
      </Page>
      {unsaved && (
        <div className="save-bar">
          <ActionForm
            submit="Save"
            action={save}
            aside={
              <>
                <b>Your changes are not saved yet.</b>
                <Button look="quiet" onPress={draft.discard}>
                  Discard
                </Button>
              </>
            }
          />
        </div>
      )}
    </>
  );
}
