import type { SourceErrorKind } from "../generated/types";

export const ERROR_KINDS: Record<SourceErrorKind, string> = {
  dns: "DNS lookup failed",
  proxy: "Proxy problem",
  certificate: "Certificate not trusted",
  connection: "No connection",
  timeout: "Timed out",
  unauthorized: "Not authorised, 401",
  forbidden: "Access refused, 403",
  rate_limited: "Rate limited",
  server: "Server error",
  protocol: "Unexpected answer",
  settings: "Wrong settings",
  storage: "Could not be stored",
};
