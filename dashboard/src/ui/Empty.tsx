import type { ReactElement } from "react";
import { Icon, type IconName } from "./Icon";
import { Prose } from "./Prose";

interface Props {
  icon: IconName;
  title: string;
  children: string;
}

export function Empty({ icon, title, children }: Props): ReactElement {
  return (
    <div className="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      <p className="muted">
        <Prose>{children}</Prose>
      </p>
    </div>
  );
}
