// The token lasts as long as the tab, and is in no cookie, so no other site can send it.
import { useSyncExternalStore } from "react";

const KEY = "token";
const changes = new EventTarget();

export function getToken(): string | null {
  return sessionStorage.getItem(KEY);
}

export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, token);
  changes.dispatchEvent(new Event("change"));
}

/** Takes the token from the link that `serve` prints, and clears it from the address bar. */
export function adoptLinkedToken(): void {
  const token = /^#token=([!-~]+)$/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  setToken(token);
}

function subscribe(listener: () => void): () => void {
  changes.addEventListener("change", listener);
  return () => changes.removeEventListener("change", listener);
}

export function useToken(): string | null {
  return useSyncExternalStore(subscribe, getToken);
}
