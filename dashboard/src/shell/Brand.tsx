import type { ReactElement } from "react";

export function Brand(): ReactElement {
  return (
    <span className="brand">
      <img src="/icon.svg" alt="" width={28} height={28} />
      Avalanche AI
    </span>
  );
}
