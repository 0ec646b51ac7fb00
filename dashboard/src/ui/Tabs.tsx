import type { ReactElement } from "react";
import { Link, useLocation } from "wouter";

/** Links to the parts of a page, by their titles. */
export function Tabs({ of }: { of: Record<string, string> }): ReactElement {
  const [here] = useLocation();
  return (
    <nav className="tabs" aria-label="Views">
      {Object.entries(of).map(([title, path]) => (
        <Link key={path} href={path} aria-current={path === here ? "page" : undefined}>
          {title}
        </Link>
      ))}
    </nav>
  );
}
