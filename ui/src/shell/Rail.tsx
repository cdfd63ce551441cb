import { ArrowLeft, Command, Keyboard } from "lucide-react";
import { RailAccount } from "../access/RailAccount";
import { openDialog } from "../app/dialogs";
import { back, useCanGoBack, usePlace } from "../app/navigation";
import { keysOf, useShortcut } from "../app/shortcuts";
import { IconButton } from "../components/Button";
import { Link } from "../components/Link";
import { RailDenyAll } from "../gate/DenyAll";
import { SCREENS } from "./screens";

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
        <Link
          key={name}
          className="rail-item"
          aria-current={name === screen ? "page" : undefined}
          to={{ screen: name }}
        >
          <span className="rail-icon">
            <Icon />
            {Marker && <Marker />}
          </span>
          {label}
        </Link>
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
