import { type ReactElement, type ReactNode, useEffect } from "react";

interface Props {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, actions, children }: Props): ReactElement {
  useEffect(() => {
    document.title = `${title} · Avalanche AI`;
  }, [title]);
  return (
    <div className="page stack">
      <header className="spread">
        <div>
          <h1>{title}</h1>
          {about && <p className="muted">{about}</p>}
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}
