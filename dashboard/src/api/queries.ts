// What several pages read.
import useSWR, { type SWRConfiguration, type SWRResponse } from "swr";
import { api, data } from "./client";
import type { Schemas, Session } from "./types";

/** How often what changes by itself is read again. */
export const LIVE = { refreshInterval: 5000 };

/** The longest list that the server gives. */
export const MOST = 200;

export function useSession(options?: SWRConfiguration): SWRResponse<Session> {
  return useSWR("session", () => data(api.GET("/api/v1/session")), options);
}

export function useRole(role: Schemas["Role"]): boolean {
  return useSession().data?.roles.includes(role) ?? false;
}

export function useNetworks(): SWRResponse<Schemas["Networks"]> {
  return useSWR("networks", () => data(api.GET("/api/v1/networks")));
}

export function useDomains(): SWRResponse<Schemas["Domains"]> {
  return useSWR("domains", () => data(api.GET("/api/v1/domains")));
}

export function useTools(): SWRResponse<Schemas["Tools"]> {
  return useSWR("tools", () => data(api.GET("/api/v1/tools")));
}

export function useOpenApprovals(): SWRResponse<Schemas["Approvals"]> {
  const params = { query: { open: true, limit: MOST } };
  return useSWR("approvals", () => data(api.GET("/api/v1/approvals", { params })), LIVE);
}

export function useLedger(): SWRResponse<Schemas["LedgerState"]> {
  return useSWR("ledger", () => data(api.GET("/api/v1/ledger")));
}
