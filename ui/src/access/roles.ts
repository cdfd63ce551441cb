import { useApp } from "../app/context";
import { host } from "../backend";
import type { Class, Role } from "../generated/types";

/** Each may do all that the ones before it may. */
export const ROLES: Role[] = ["operator", "investigator", "admin"];

export const ROLE_HELP: Record<Role, string> = {
  operator: "Answers, approves and rejects requests, starts runs, and can deny all. Reveals nothing.",
  investigator: "Does what an operator does, reveals sensitive values, and finds by value.",
  admin: "Does everything: also reveals secrets, erases, and manages accounts, sources, rules and data.",
};

export const REVEALED_BY: Record<Class, Role> = { sensitive: "investigator", secret: "admin" };

export const useAccess = () => useApp().access;

/** Only decides what is offered. The engine checks every right itself. */
export function useHasRole(needed: Role): boolean {
  const { signed_in } = useAccess();
  return signed_in !== null && ROLES.indexOf(signed_in.role) >= ROLES.indexOf(needed);
}

/** Anyone at the machine may try rules and pause sources. On a server that takes an admin. */
export const useMayTry = () => useHasRole("admin") || !host.server;

/** Settings are open to everyone until the first admin exists. */
export function useMayConfigure(): boolean {
  const { accounts } = useAccess();
  return useHasRole("admin") || accounts.length === 0;
}
