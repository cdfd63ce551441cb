import "./shell.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { memo, useEffect, useMemo, useState } from "react";
import { RecoveryReminder } from "../access/Recovery";
import { useAccess } from "../access/roles";
import { AppContext, ClockContext, InFrontContext } from "../app/context";
import { clientOf, generation, useDemoSwitch, useSteadyState } from "../app/data";
import { back, go, usePlace } from "../app/navigation";
import { useShortcut } from "../app/shortcuts";
import { host } from "../backend";
import { Button } from "../components/Button";
import { Contained, Failed, Loading } from "../components/States";
import { DenyAllBar } from "../gate/DenyAll";
import { clockIn } from "../lib/time";
import { MaskSelection } from "../privacy/MaskSelection";
import { AlarmBar, AwayBar } from "./AlarmBar";
import { BrowserTab } from "./BrowserTab";
import { DropTarget } from "./DropTarget";
import { Messages } from "./Messages";
import { OpenDialog } from "./OpenDialog";
import { usePaletteKey } from "./palette/Palette";
import { Rail } from "./Rail";
import { SCREENS, type Screen } from "./screens";
import { useTheme } from "./theme";

const MOUSE_BACK = 3;

function DemoBar() {
  const demo = useDemoSwitch();
  const { demo_passphrase } = useAccess();
  return (
    <aside className="demo-bar row" aria-label="Demo">
      <FlaskConical />
      <b>Demo</b>
      <span className="grow line">Made up, and kept apart from your own data.</span>
      <span>
        Sign in as <b>admin</b>, <b>investigator</b> or <b>operator</b> with <code>{demo_passphrase}</code>
      </span>
      {host.local && (
        <Button look="quiet" isPending={demo.isPending} onPress={() => demo.mutate(false)}>
          Leave the demo
        </Button>
      )}
    </aside>
  );
}

/** Drawn when it is first visited, and kept from then on, so that it comes back as it was left. */
const ScreenPane = memo(({ screen: { name, label, View }, inFront }: { screen: Screen; inFront: boolean }) => {
  const [client] = useState(() => clientOf(name));
  const [wasVisited, setWasVisited] = useState(false);
  if (inFront && !wasVisited) setWasVisited(true);
  return (
    <section className="screen pane" aria-label={label} data-behind={!inFront}>
      <InFrontContext value={inFront}>
        <QueryClientProvider client={client}>
          <Contained what="this screen">{wasVisited && <View />}</Contained>
        </QueryClientProvider>
      </InFrontContext>
    </section>
  );
});

/** A browser has these of its own. */
function BackKeys() {
  useShortcut("back", back);
  useEffect(() => {
    function listener(event: MouseEvent) {
      if (event.button !== MOUSE_BACK) return;
      // The web view would go back too, and also to before a switch to the demo.
      event.preventDefault();
      back();
    }
    window.addEventListener("mouseup", listener);
    return () => window.removeEventListener("mouseup", listener);
  }, []);
  return null;
}

function Screens() {
  const { screen } = usePlace();
  usePaletteKey();
  useShortcut("home", () => go({ screen: "overview" }));
  useShortcut("inbox", () => go({ screen: "inbox" }));
  return (
    <main key={generation.useValue()} className="screens">
      {SCREENS.map((one) => (
        <ScreenPane key={one.name} screen={one} inFront={one.name === screen} />
      ))}
      <MaskSelection />
    </main>
  );
}

export function App() {
  const { data: state, error, refetch } = useSteadyState();
  const [zone, theme] = [state?.zone ?? "UTC", state?.preferences.theme ?? "system"];
  const clock = useMemo(() => clockIn(zone), [zone]);
  useTheme(theme);

  if (!state) return error ? <Failed what="the window" error={error} retry={refetch} /> : <Loading what="Watchdesk" />;
  return (
    <AppContext value={state}>
      <ClockContext value={clock}>
        <div className="app">
          <Rail />
          <div className="pane second">
            {state.demo && <DemoBar />}
            <AwayBar />
            <AlarmBar />
            <DenyAllBar />
            <RecoveryReminder />
            <Screens />
            <Messages />
          </div>
        </div>
        <OpenDialog />
        <DropTarget />
        {host.desktop ? <BackKeys /> : <BrowserTab />}
      </ClockContext>
    </AppContext>
  );
}
