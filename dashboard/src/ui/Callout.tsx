import type { ReactElement, ReactNode } from "react";
import type { Tone } from "./Badge";
import { Icon } from "./Icon";

interface Props {
  tone: Tone;
  title: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

export function Callout({ tone, title, action, children }: Props): ReactElement {
  return (
    <div className={`callout ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={tone === "good" ? "check" : "warning"} />
      <div>
        <strong>{title}</strong>
        {children && <p>{children}</p>}
      </div>
      {action}
    </div>
  );
}
