import type { ReactElement } from "react";
import { withUnit } from "../format/amount";
import { visible } from "../format/text";

interface Props {
  value: string;
  unit: string | null | undefined;
}

/** Every digit is kept, but those after the fourth decimal place step back, unless they are all. */
export function Amount({ value, unit }: Props): ReactElement {
  const text = visible(withUnit(value, unit));
  const [, head = text, dust, rest] =
    /^(?!-?0\.0000)(-?[\d,]+\.\d{4})(\d{3,})(.*)$/.exec(text) ?? [];
  return (
    <bdi className="figure">
      {head}
      {dust && <span className="dust">{dust}</span>}
      {rest}
    </bdi>
  );
}
