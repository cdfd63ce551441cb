import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/overlays.css";
import { QueryClientProvider } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { I18nProvider } from "react-aria-components";
import { createRoot } from "react-dom/client";
import { followSession, takeNotice } from "./access/serverSession";
import { appState, chooseFirstScreen, client } from "./app/data";
import { followDestinations } from "./app/destinations";
import { followEvents } from "./app/live";
import { toast } from "./app/toasts";
import { api, asFailure, host, isSignedOut } from "./backend";
import { Failed, Loading } from "./components/States";
import type { AppState } from "./generated/types";
import { dropStrayClicks, keepClicksOnRows } from "./lib/clicks";
import { App } from "./shell/App";
import { ServerFrame } from "./shell/ServerFrame";
import { SignInPage } from "./shell/SignInPage";
// Last, since it overrides the screens' own rules.
import "./styles/phone.css";

const root = createRoot(document.getElementById("root") ?? document.body);

function show(page: ReactNode) {
  root.render(
    <QueryClientProvider client={client}>
      {/* The text is English, and a system locale such as "C" makes Intl throw. */}
      <I18nProvider locale="en-GB">
        <ServerFrame>{page}</ServerFrame>
      </I18nProvider>
    </QueryClientProvider>,
  );
}

async function showApp() {
  followEvents();
  await chooseFirstScreen();
  await followDestinations();
  show(<App />);
}

/** Shows the sign-in page, or why the server cannot be asked, until there is a session. */
function firstState(notice: string | null): Promise<AppState> {
  return new Promise((resolve) => {
    const enter = () => api.appState().then(resolve);
    function ask() {
      enter().then(
        () => notice && toast.set({ tone: "info", text: notice }),
        (error) =>
          show(
            isSignedOut(error) ? (
              <SignInPage notice={notice} onSignedIn={enter} />
            ) : (
              <Failed what="Watchdesk" error={asFailure(error)} retry={ask} />
            ),
          ),
      );
    }
    ask();
  });
}

async function openServer() {
  show(<Loading what="Watchdesk" />);
  const state = await firstState(takeNotice());
  client.setQueryData(appState.queryKey, state);
  followSession(state, () => root.unmount());
  await showApp();
}

dropStrayClicks();
keepClicksOnRows();
void (host.server ? openServer() : showApp());
