import { ArrowLeft, Command, Keyboard } from "lucide-react";
import { RailAccount } from "../access/RailAccount";
import { IconButton } from "../components/Button";
import { RailDenyAll } from "../gate/DenyAll";
import { openDialog } from "./dialogs";
import { back, go, useCanGoBack, usePlace } from "./navigation";
import { SCREENS } from "./screens";
import { keysOf, useShortcut } from "./shortcuts";

const help = () => openDialog({ type: "help" });

export function Rail() {
  const { screen } = usePlace();
  const canGoBack = useCanGoBack();
  useShortcut("help", help);
  return (
    <nav className="rail" aria-label="Screens">
      <div className="rail-top">
        <IconButton icon={ArrowLeft} label="Back" keys={keysOf("back")} isDisabled={!canGoBack} onPress={back} />
      </div>
      {SCREENS.map(({ name, label, icon: Icon, Marker }) => (
        <button
          key={name}
          type="button"
          className="rail-item"
          aria-current={name === screen ? "page" : undefined}
          onClick={() => go({ screen: name })}
        >
          <span className="rail-icon">
            <Icon />
            {Marker && <Marker />}
          </span>
          {label}
        </button>
      ))}
      <span className="grow" />
      <div className="row">
        <IconButton
          icon={Command}
          label="Command palette"
          keys={keysOf("palette")}
          onPress={() => openDialog({ type: "palette" })}
        />
        <IconButton icon={Keyboard} label="Keyboard shortcuts" keys={keysOf("help")} onPress={help} />
      </div>
      <RailDenyAll />
      <RailAccount />
    </nav>
  );
}
