import { type ReactElement, useEffect, useRef } from "react";
import { useLocation } from "wouter";
import { ApiError, problemOf } from "../api/client";
import { LIVE, useSession } from "../api/queries";
import { Failure } from "../ui/Failure";
import { Boundary } from "./Boundary";
import { Routes } from "./Routes";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

export function Shell(): ReactElement {
  // Asked again and again, so that a token that no longer works leads back to the sign-in.
  const { data: session, error, mutate } = useSession(LIVE);
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);

  // As after a page load, the keyboard and a screen reader start at the new content.
  const shown = useRef(path);
  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [path]);

  if (error instanceof ApiError && error.status === 401) return <SignIn refusal={error.problem} />;
  if (!session) {
    return (
      <main className="sign-in" aria-busy={!error}>
        <Failure problem={error && problemOf(error)} retry={() => void mutate()} />
      </main>
    );
  }
  return (
    <div className="shell">
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <Sidebar session={session} />
      <main id="main" ref={main} tabIndex={-1}>
        <Boundary resetOn={path}>
          <Routes />
        </Boundary>
      </main>
    </div>
  );
}
