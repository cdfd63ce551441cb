import { Activity, type LucideIcon, Plug, Settings } from "lucide-react";
import type { ComponentType } from "react";
import { ExecutionsScreen } from "../screens/executions/ExecutionsScreen";
import { SettingsScreen } from "../screens/settings/SettingsScreen";
import { SourcesAlert, SourcesScreen } from "../screens/sources/SourcesScreen";
import type { ScreenName } from "./navigation";

type Screen = {
  name: ScreenName;
  label: string;
  icon: LucideIcon;
  View: ComponentType;
  /** Drawn over the icon in the rail. */
  Marker?: ComponentType;
};

/** In the order of the navigation rail. */
export const SCREENS: Screen[] = [
  { name: "executions", label: "Executions", icon: Activity, View: ExecutionsScreen },
  { name: "sources", label: "Sources", icon: Plug, View: SourcesScreen, Marker: SourcesAlert },
  { name: "settings", label: "Settings", icon: Settings, View: SettingsScreen },
];
