import { useQuery } from "@tanstack/react-query";
import { Check, ChevronDown } from "lucide-react";
import { useMemo } from "react";
import { ComboBox, Input, ListBox, ListBoxItem, Popover } from "react-aria-components";
import { useApp } from "../../app/context";
import { changePreferences, reloadExecutions, useDemoSwitch } from "../../app/data";
import { openDialog } from "../../app/dialogs";
import { attempt } from "../../app/toasts";
import { host } from "../../backend";
import type { Desktop } from "../../backend/backend";
import { Button } from "../../components/Button";
import { Facts, Page, Section, Setting } from "../../components/Layout";
import { Segments } from "../../components/Segments";
import { Toggle } from "../../components/Toggle";
import type { Preferences } from "../../generated/types";

const SYSTEM = "system";

function ZonePicker({ onChange }: { onChange: (zone: string | null) => void }) {
  const {
    preferences: { zone },
    system_zone,
  } = useApp();
  const zones = useMemo(() => {
    const names = new Set(["UTC", ...Intl.supportedValuesOf("timeZone"), zone ?? "UTC"]);
    return [{ id: SYSTEM, label: `System (${system_zone})` }, ...[...names].map((id) => ({ id, label: id }))];
  }, [system_zone, zone]);
  return (
    <ComboBox
      className="search zone-picker"
      aria-label="Time zone"
      defaultItems={zones}
      selectedKey={zone ?? SYSTEM}
      onSelectionChange={(key) =>
        key !== null && key !== (zone ?? SYSTEM) && onChange(key === SYSTEM ? null : String(key))
      }
    >
      <Input spellCheck={false} onClick={(event) => event.currentTarget.select()} />
      <Button look="quiet" icon={ChevronDown} />
      <Popover className="popover" maxHeight={320} placement="bottom start">
        <ListBox<(typeof zones)[number]> className="menu">
          {({ label }) => (
            <ListBoxItem className="menu-item" textValue={label}>
              <Check className="tick" />
              {label}
            </ListBoxItem>
          )}
        </ListBox>
      </Popover>
    </ComboBox>
  );
}

const save = (change: Partial<Preferences>) => changePreferences(() => change);

function AllDay({ desktop }: { desktop: Desktop }) {
  const app = useApp();
  const login = useQuery({ queryKey: ["login"], queryFn: desktop.startsAtLogin });
  return (
    <Section title="All day">
      <div className="card settings">
        <div>
          <Toggle
            label="Keep running in the tray"
            help="After the window is closed, Watchdesk still takes requests and notifies you of them."
            on={app.preferences.close_to_tray}
            onChange={(close_to_tray) => save({ close_to_tray })}
          />
        </div>
        <div>
          <Toggle
            label="Start at login"
            help="Opens this data directory when you log in to the computer."
            on={login.data ?? false}
            onChange={(on) => attempt(desktop.startAtLogin(on)).then(() => login.refetch())}
          />
        </div>
      </div>
    </Section>
  );
}

export function General() {
  const app = useApp();
  const demo = useDemoSwitch();
  return (
    <Page>
      <Section title="Display">
        <div className="card settings">
          <Setting label="Theme">
            <Segments
              label="Theme"
              value={app.preferences.theme}
              options={[
                ["system", "System"],
                ["light", "Light"],
                ["dark", "Dark"],
              ]}
              onChange={(theme) => save({ theme })}
            />
          </Setting>
          <Setting label="Time zone" help="Every time is shown in it, and every date in a filter is read in it.">
            <ZonePicker onChange={(zone) => save({ zone }).then(reloadExecutions)} />
          </Setting>
          {host.local && (
            <Setting label="Demo" help="Made-up executions, kept apart from your own data.">
              <Button isPending={demo.isPending} onPress={() => demo.mutate(!app.demo)}>
                {app.demo ? "Back to my data" : "Open the demo"}
              </Button>
            </Setting>
          )}
          {host.desktop && (
            <Setting label="Team" help="Show the console that your team shares, in place of this computer's data.">
              <Button onPress={() => openDialog({ type: "connect" })}>Connect to a server…</Button>
            </Setting>
          )}
        </div>
      </Section>
      {host.desktop && <AllDay desktop={host.desktop} />}
      <Section title="This installation">
        <Facts
          facts={[
            ["Version", app.version],
            ["Server", host.server],
            ["Data directory", host.local && <code key="directory">{app.data_dir}</code>],
            [
              "Source tokens",
              app.secrets === "keychain"
                ? "In the system's keychain"
                : `In a file that only ${host.server ? "the server's" : "your"} user can read, because no keychain is available`,
            ],
          ]}
        />
      </Section>
    </Page>
  );
}
