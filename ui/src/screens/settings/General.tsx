import { useQuery } from "@tanstack/react-query";
import { Check, ChevronDown } from "lucide-react";
import { useMemo } from "react";
import { ComboBox, Input, ListBox, ListBoxItem, Popover } from "react-aria-components";
import { useApp } from "../../app/context";
import { changePreferences, reloadExecutions, useDemoSwitch } from "../../app/data";
import { attempt } from "../../app/toasts";
import { api } from "../../backend";
import { Button } from "../../components/Button";
import { Facts, Page, Section } from "../../components/Layout";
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

export function General() {
  const app = useApp();
  const demo = useDemoSwitch();
  const login = useQuery({ queryKey: ["login"], queryFn: api.startsAtLogin });
  const save = (change: Partial<Preferences>) => changePreferences(() => change);
  return (
    <Page>
      <Section title="Display">
        <div className="card settings">
          <div>
            <p className="grow">Theme</p>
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
          </div>
          <div>
            <p className="grow">
              Time zone<span>Every time is shown in it, and every date in a filter is read in it.</span>
            </p>
            <ZonePicker onChange={(zone) => save({ zone }).then(reloadExecutions)} />
          </div>
          <div>
            <p className="grow">
              Demo<span>Made-up executions, kept apart from your own data.</span>
            </p>
            <Button isPending={demo.isPending} onPress={() => demo.mutate(!app.demo)}>
              {app.demo ? "Back to my data" : "Open the demo"}
            </Button>
          </div>
        </div>
      </Section>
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
              onChange={(on) => attempt(api.startAtLogin(on)).then(() => login.refetch())}
            />
          </div>
        </div>
      </Section>
      <Section title="This installation">
        <Facts
          facts={[
            ["Version", app.version],
            ["Data directory", <code key="directory">{app.data_dir}</code>],
            [
              "Source tokens",
              app.secrets === "keychain"
                ? "In the system's keychain"
                : "In a file that only your user can read, because no keychain is available",
            ],
          ]}
        />
      </Section>
    </Page>
  );
}
