import "./settings.css";
import type { ComponentType } from "react";
import { Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { adjust, usePlace } from "../../app/navigation";
import type { SettingsPage } from "../../app/place";
import { GateSettings } from "../../gate/GateSettings";
import { Accounts } from "./Accounts";
import { Alerts } from "./Alerts";
import { DataSettings } from "./DataSettings";
import { General } from "./General";
import { MaskingSettings } from "./masking/MaskingSettings";
import { Prices } from "./Prices";
import { Tokens } from "./Tokens";

const PAGES: Record<SettingsPage, ComponentType> = {
  General,
  Accounts,
  Tokens,
  Masking: MaskingSettings,
  Gate: GateSettings,
  Alerts,
  Prices,
  Data: DataSettings,
};

export function SettingsScreen() {
  const { settings } = usePlace();
  return (
    <Tabs
      className="pane second tabs settings-tabs"
      selectedKey={settings}
      onSelectionChange={(page) => adjust({ settings: page as SettingsPage })}
    >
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
