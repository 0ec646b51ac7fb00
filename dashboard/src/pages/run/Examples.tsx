import type { ReactElement } from "react";
import { useDomains } from "../../api/queries";
import { Loaded } from "../../ui/Loaded";

const FIRST_STEPS = {
  title: "Try it on the sandbox, with no node or key",
  examples: [
    "How much AVAX do I have on the sandbox?",
    "Send 1.5 AVAX to 0x70997970C51812dc3A010C7d01b50e0d17dc79C8 on the sandbox",
  ],
};

export function Examples({ onPick }: { onPick: (example: string) => void }): ReactElement {
  return (
    <Loaded query={useDomains()}>
      {({ domains }) => (
        <section className="grid examples" aria-label="Examples">
          {[FIRST_STEPS, ...domains]
            .filter((group) => group.examples.length > 0)
            .map(({ title, examples }) => (
              <div key={title}>
                <h2>{title}</h2>
                {examples.slice(0, 2).map((example) => (
                  <button key={example} onClick={() => onPick(example)}>
                    {example}
                  </button>
                ))}
              </div>
            ))}
        </section>
      )}
    </Loaded>
  );
}
