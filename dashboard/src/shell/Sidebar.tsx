import { type ReactElement, useState } from "react";
import { Link, useLocation } from "wouter";
import { useOpenApprovals } from "../api/queries";
import { setToken } from "../api/token";
import type { Session } from "../api/types";
import { Icon, type IconName } from "../ui/Icon";
import { Select } from "../ui/Select";
import { Brand } from "./Brand";
import { applyTheme, savedTheme, THEMES } from "./theme";

const LINKS: [path: string, title: string, icon: IconName][] = [
  ["/", "Run", "run"],
  ["/approvals", "Approvals", "approvals"],
  ["/tasks", "Tasks", "tasks"],
  ["/verify", "Verify", "verify"],
  ["/charts", "Charts", "charts"],
  ["/policy", "Policy", "policy"],
  ["/networks", "Networks", "networks"],
  ["/domains", "Domains and tools", "tools"],
  ["/context", "Context and memory", "memory"],
];

export function Sidebar({ session }: { session: Session }): ReactElement {
  const section = `/${useLocation()[0].split("/")[1]}`;
  const [open, setOpen] = useState(false);
  const [theme, setTheme] = useState(savedTheme);
  const waiting = useOpenApprovals().data?.approvals.filter((it) => it.state === "pending").length;
  return (
    <header className="sidebar" data-open={open}>
      <div className="spread">
        <Brand />
        <button
          className="bare menu"
          aria-label="Menu"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <Icon name={open ? "cross" : "menu"} />
        </button>
      </div>
      <nav aria-label="Pages">
        {LINKS.map(([path, title, icon]) => (
          <Link
            key={path}
            href={path}
            aria-current={path === section ? "page" : undefined}
            onClick={() => setOpen(false)}
          >
            <Icon name={icon} />
            {title}
            {path === "/approvals" && !!waiting && <span className="badge warn">{waiting}</span>}
          </Link>
        ))}
      </nav>
      <footer className="stack tight">
        <Select
          label="Theme"
          none="System"
          options={THEMES}
          value={theme}
          onChange={(chosen) => {
            setTheme(chosen);
            applyTheme(chosen);
          }}
        />
        <div>
          <div className="spread">
            <strong>{session.name}</strong>
            <button className="link" onClick={() => setToken(null)}>
              Sign out
            </button>
          </div>
          <p className="muted">{session.roles.join(", ")}</p>
          <p className="muted">
            {session.model ?? "Built-in planner"} · v{session.version}
          </p>
        </div>
      </footer>
    </header>
  );
}
