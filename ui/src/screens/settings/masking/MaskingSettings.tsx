import { useMemo, useState } from "react";
import { useAccess, useMayConfigure } from "../../../access/roles";
import { changeConfig, useConfig } from "../../../app/data";
import { toast } from "../../../app/toasts";
import { ActionForm } from "../../../components/ActionForm";
import { Button } from "../../../components/Button";
import { Page } from "../../../components/Layout";
import { Failed, Loading } from "../../../components/States";
import type { Masking } from "../../../generated/types";
import { AdminOnly } from "../AdminOnly";
import { AllowList, Detectors, Rules } from "./Lists";
import { MaskStored } from "./MaskStored";
import { Trial } from "./Trial";

export function MaskingSettings() {
  const { data: config, error, refetch } = useConfig();
  const { signed_in } = useAccess();
  const may = useMayConfigure();
  // Only the parts that were edited, so that saving keeps what changed elsewhere. They wait out a lock, unseen.
  const [edits, setEdits] = useState<Partial<Masking>>({});
  const saved = config?.masking;
  const masking = useMemo(() => saved && (may ? { ...saved, ...edits } : saved), [saved, edits, may]);
  if (!masking) return error ? <Failed what="the rules" error={error} retry={refetch} /> : <Loading what="the rules" />;

  const unsaved = JSON.stringify(masking) !== JSON.stringify(saved);
  const parts = { masking, onChange: (change: Partial<Masking>) => setEdits({ ...edits, ...change }) };
  async function save() {
    await changeConfig((now) => ({ masking: { ...now.masking, ...edits } }));
    setEdits({});
    toast.set({ tone: "info", text: "Saved. The rules hold for what arrives from now on." });
  }
  return (
    <>
      <Page>
        <AdminOnly what="what is masked" />
        <Rules {...parts} />
        <Trial key={signed_in?.name} masking={masking} />
        <MaskStored unsaved={unsaved} />
        <Detectors {...parts} />
        <AllowList {...parts} />
      </Page>
      {unsaved && (
        <div className="save-bar">
          <ActionForm
            submit="Save"
            action={save}
            aside={
              <>
                <b>Your changes are not saved yet.</b>
                <Button look="quiet" onPress={() => setEdits({})}>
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
