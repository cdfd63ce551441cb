import {
  Activity,
  CirclePlay,
  Inbox,
  LayoutDashboard,
  type LucideIcon,
  MessagesSquare,
  Plug,
  ScanSearch,
  ScrollText,
  Settings,
  Siren,
} from "lucide-react";
import type { ComponentType } from "react";
import type { ScreenName } from "../app/place";
import { AuditScreen } from "../screens/audit/AuditScreen";
import { ConversationsScreen } from "../screens/conversations/ConversationsScreen";
import { ExecutionsScreen } from "../screens/executions/ExecutionsScreen";
import { InboxCount, InboxScreen } from "../screens/inbox/InboxScreen";
import { InventoryScreen } from "../screens/inventory/InventoryScreen";
import { OverviewScreen } from "../screens/overview/OverviewScreen";
import { ProblemsScreen } from "../screens/problems/ProblemsScreen";
import { RunScreen } from "../screens/run/RunScreen";
import { SettingsScreen } from "../screens/settings/SettingsScreen";
import { SourcesAlert, SourcesScreen } from "../screens/sources/SourcesScreen";

export type Screen = {
  name: ScreenName;
  label: string;
  icon: LucideIcon;
  View: ComponentType;
  /** Drawn over the icon in the rail. */
  Marker?: ComponentType;
};

/** In the order of the navigation rail. */
export const SCREENS: Screen[] = [
  { name: "overview", label: "Overview", icon: LayoutDashboard, View: OverviewScreen },
  { name: "problems", label: "Problems", icon: Siren, View: ProblemsScreen },
  { name: "executions", label: "Executions", icon: Activity, View: ExecutionsScreen },
  { name: "inbox", label: "Inbox", icon: Inbox, View: InboxScreen, Marker: InboxCount },
  { name: "conversations", label: "Conversations", icon: MessagesSquare, View: ConversationsScreen },
  { name: "run", label: "Run", icon: CirclePlay, View: RunScreen },
  { name: "sources", label: "Sources", icon: Plug, View: SourcesScreen, Marker: SourcesAlert },
  { name: "inventory", label: "Inventory", icon: ScanSearch, View: InventoryScreen },
  { name: "audit", label: "Audit", icon: ScrollText, View: AuditScreen },
  { name: "settings", label: "Settings", icon: Settings, View: SettingsScreen },
];
