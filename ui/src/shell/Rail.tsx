import { ArrowLeft, Command, Ellipsis, Keyboard, X } from "lucide-react";
import { useState } from "react";
import icon from "../../../icons/watchdesk.svg";
import { RailAccount } from "../access/RailAccount";
import { openDialog } from "../app/dialogs";
import { back, useCanGoBack, usePlace } from "../app/navigation";
import { keysOf, useShortcut } from "../app/shortcuts";
import { host } from "../backend";
import { IconButton } from "../components/Button";
import { Link } from "../components/Link";
import { RailDenyAll } from "../gate/DenyAll";
import { SCREENS } from "./screens";

const help = () => openDialog({ type: "help" });

export function Rail() {
  const { screen } = usePlace();
  const canGoBack = useCanGoBack();
  // On a phone, only the first screens fit until it is unfolded.
  const [unfolded, setUnfolded] = useState(false);
  useShortcut("help", help);
  return (
    <nav className="rail" aria-label="Screens" data-unfolded={unfolded}>
      <div className="rail-top">
        {host.desktop ? (
          <IconButton icon={ArrowLeft} label="Back" keys={keysOf("back")} isDisabled={!canGoBack} onPress={back} />
        ) : (
          <img src={icon} alt="Watchdesk" />
        )}
      </div>
      {SCREENS.map(({ name, label, icon: Icon, Marker }) => (
        <Link
          key={name}
          className="rail-item"
          aria-current={name === screen ? "page" : undefined}
          to={{ screen: name }}
          onClickCapture={() => setUnfolded(false)}
        >
          <span className="rail-icon">
            <Icon />
            {Marker && <Marker />}
          </span>
          {label}
        </Link>
      ))}
      <span className="grow" />
      <div className="row rail-tools">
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
      <button
        type="button"
        className="rail-item rail-more phone-only"
        aria-expanded={unfolded}
        onClick={() => setUnfolded(!unfolded)}
      >
        <span className="rail-icon">{unfolded ? <X /> : <Ellipsis />}</span>
        {unfolded ? "Less" : "More"}
      </button>
    </nav>
  );
}
