import type { ReactElement } from "react";
import { visible } from "../format/text";

export function JsonText({ of }: { of: unknown }): ReactElement {
  return <pre>{visible(JSON.stringify(of ?? null, null, 2))}</pre>;
}
