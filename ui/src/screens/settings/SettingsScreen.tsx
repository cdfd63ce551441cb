import "./settings.css";
import { Check, ChevronDown } from "lucide-react";
import { useMemo } from "react";
import {
  ComboBox,
  Input,
  ListBox,
  ListBoxItem,
  Popover,
  Switch,
  Tab,
  TabList,
  TabPanel,
  Tabs,
} from "react-aria-components";
import { api } from "../../api";
import { useApp } from "../../app/context";
import { refreshStatus, reloadExecutions, useDemoSwitch } from "../../app/data";
import { attempt } from "../../app/toasts";
import { Button } from "../../components/Button";
import { Facts, Page, Section } from "../../components/Layout";
import { Segments } from "../../components/Segments";
import { GateSettings } from "../../gate/GateSettings";
import type { Preferences } from "../../generated/types";
import { Accounts } from "./Accounts";
import { DataSettings } from "./DataSettings";
import { MaskingSettings } from "./masking/MaskingSettings";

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

function General() {
  const app = useApp();
  const demo = useDemoSwitch();
  const save = (change: Partial<Preferences>) =>
    attempt(api.setPreferences({ ...app.preferences, ...change })).then(refreshStatus);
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
      <Section title="Inbox">
        <div className="card settings">
          <div>
            <Switch
              className="switch grow"
              isSelected={app.preferences.close_to_tray}
              onChange={(close_to_tray) => save({ close_to_tray })}
            >
              <p className="grow">
                Keep running in the tray
                <span>After the window is closed, Watchdesk still takes requests and notifies you of them.</span>
              </p>
              <i />
            </Switch>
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

const PAGES = { General, Accounts, Masking: MaskingSettings, Gate: GateSettings, Data: DataSettings };

export function SettingsScreen() {
  return (
    <Tabs className="tabs settings-tabs">
      <header className="page-header">
        <h1>Settings</h1>
        <TabList className="tab-list" aria-label="Parts of the settings">
          {Object.keys(PAGES).map((name) => (
            <Tab key={name} id={name} className="tab">
              {name}
            </Tab>
          ))}
        </TabList>
      </header>
      {/* All stay mounted, so that unsaved rules outlast a look at another page. */}
      {Object.entries(PAGES).map(([name, View]) => (
        <TabPanel key={name} id={name} className="pane second" shouldForceMount>
          <View />
        </TabPanel>
      ))}
    </Tabs>
  );
}
