import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    // The content security policy refuses data: URIs.
    assetsInlineLimit: 0,
    // The bundle is read from the executable, not over a network.
    chunkSizeWarningLimit: 1500,
  },
});
