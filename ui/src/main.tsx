import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/overlays.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { I18nProvider } from "react-aria-components";
import { createRoot } from "react-dom/client";
import { chooseFirstScreen, client, followEvents } from "./app/data";
import { followDestinations } from "./app/destinations";
import { dropStrayClicks, keepClicksOnRows } from "./lib/clicks";
import { App } from "./shell/App";

function render() {
  const root = document.getElementById("root");
  if (!root) return;
  createRoot(root).render(
    <QueryClientProvider client={client}>
      {/* The text is English, and a system locale such as "C" makes Intl throw. */}
      <I18nProvider locale="en-GB">
        <App />
      </I18nProvider>
    </QueryClientProvider>,
  );
}

dropStrayClicks();
keepClicksOnRows();
followEvents();
chooseFirstScreen().then(followDestinations).then(render);
