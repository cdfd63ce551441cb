import { useEffect } from "react";
import { ConnectDialog } from "../access/ConnectDialog";
import { SignInDialog } from "../access/SignInDialog";
import { closeDialog, dialog } from "../app/dialogs";
import { usePlace } from "../app/navigation";
import { host } from "../backend";
import { DenyAllDialog } from "../gate/DenyAll";
import { EraseDialog } from "../privacy/EraseDialog";
import { FindDialog } from "../privacy/FindDialog";
import { MaskDialog } from "../privacy/MaskDialog";
import { NewRuleDialog } from "../privacy/NewRuleDialog";
import { Help } from "./palette/Help";
import { Palette } from "./palette/Palette";

export function OpenDialog() {
  const request = dialog.useValue();
  const { screen, execution } = usePlace();
  // biome-ignore lint/correctness/useExhaustiveDependencies: leaving the screen or the execution hides a revealed value
  useEffect(() => {
    if (dialog.get()?.type === "mask") closeDialog();
  }, [screen, execution]);
  switch (request?.type) {
    case "sign-in":
      return <SignInDialog onClose={closeDialog} />;
    case "connect":
      return host.desktop && <ConnectDialog desktop={host.desktop} onClose={closeDialog} />;
    case "palette":
      return <Palette onClose={closeDialog} />;
    case "help":
      return <Help onClose={closeDialog} />;
    case "mask":
      return <MaskDialog mask={request.mask} execution={request.execution} onClose={closeDialog} />;
    case "new-rule":
      return <NewRuleDialog seed={request.from} onClose={closeDialog} />;
    case "find":
      return <FindDialog initial={request.value} onClose={closeDialog} />;
    case "erase":
      return <EraseDialog target={request.target} name={request.name} onClose={closeDialog} />;
    case "deny-all":
      return <DenyAllDialog on={request.on} onClose={closeDialog} />;
    default:
      return null;
  }
}
