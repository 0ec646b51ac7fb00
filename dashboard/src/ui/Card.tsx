import type { ReactElement, ReactNode } from "react";

interface Props {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}

export function Card({ title, aside, children }: Props): ReactElement {
  return (
    <section className="card stack" aria-label={title}>
      <header className="spread">
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}
