import type { ReactElement } from "react";
import { SWRConfig, type SWRConfiguration } from "swr";
import { Link, Route, Switch } from "wouter";
import { ApiError } from "../api/client";
import { useToken } from "../api/token";
import { VerifyPage } from "../pages/verify/VerifyPage";
import { Brand } from "./Brand";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";

const QUERIES: SWRConfiguration = {
  provider: () => new Map(),
  dedupingInterval: 200,
  shouldRetryOnError: (error) =>
    error instanceof ApiError && (!error.status || error.status >= 500),
};

export function App(): ReactElement {
  const token = useToken();
  if (token !== null) {
    // The key gives each token a cache of its own.
    return (
      <SWRConfig key={token} value={QUERIES}>
        <Shell />
      </SWRConfig>
    );
  }
  return (
    <Switch>
      <Route path="/verify">
        <header className="spread top-bar">
          <Brand />
          <Link href="/">Sign in</Link>
        </header>
        <main>
          <VerifyPage />
        </main>
      </Route>
      <Route>
        <SignIn />
      </Route>
    </Switch>
  );
}
