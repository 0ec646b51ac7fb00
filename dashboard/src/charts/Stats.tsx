import type { ReactElement } from "react";
import type { Fact } from "../api/types";
import { Amount } from "../ui/Amount";

interface Props {
  facts: Fact[];
  /** The name of a fact, by its label. */
  show: Record<string, string>;
}

/** Headline figures, each a fact as it was recorded. */
export function Stats({ facts, show }: Props): ReactElement {
  return (
    <dl className="stats">
      {Object.entries(show).map(([label, name]) => {
        const fact = facts.find((it) => it.name === name);
        return (
          fact && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>
                <Amount value={fact.value} unit={fact.unit} />
              </dd>
            </div>
          )
        );
      })}
    </dl>
  );
}
