import type { ReactElement } from "react";
import { visible } from "../format/text";

/** A sentence in which backticks mark commands. */
export function Prose({ children }: { children: string }): ReactElement {
  const parts = visible(children).split("`");
  return <>{parts.map((part, place) => (place % 2 ? <code key={place}>{part}</code> : part))}</>;
}
