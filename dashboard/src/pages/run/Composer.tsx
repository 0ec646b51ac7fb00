import { type KeyboardEvent, type ReactElement, useRef, useState } from "react";
import { flushSync } from "react-dom";
import useSWR from "swr";
import { api, data } from "../../api/client";
import { useDomains } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { Routing } from "../../task/Routing";
import { Failure } from "../../ui/Failure";
import { Form } from "../../ui/Form";
import { NetworkSelect } from "../../ui/NetworkSelect";
import { Select } from "../../ui/Select";
import { useAction } from "../../ui/useAction";
import { useSettled } from "../../ui/useSettled";
import { Examples } from "./Examples";

interface Props {
  isFirstTurn: boolean;
  start: (request: Schemas["RunRequest"]) => Promise<void>;
}

function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

export function Composer({ isFirstTurn, start }: Props): ReactElement {
  const [objective, setObjective] = useState("");
  const [network, setNetwork] = useState<string>();
  const [domain, setDomain] = useState<string>();
  const domains = useDomains().data?.domains.map((it) => it.id) ?? [];
  const box = useRef<HTMLTextAreaElement>(null);
  const { run, busy, problem } = useAction(async () => {
    await start({ objective, network, domain });
    setObjective((typed) => (typed === objective ? "" : typed));
  });
  const settled = useSettled(objective.trim());
  const steps = useSWR(settled && ["route", settled], () =>
    data(api.POST("/api/v1/route", { body: { objective: settled } })),
  ).data?.steps;

  return (
    <>
      <Form className="card stack tight composer" onSubmit={run}>
        <textarea
          ref={box}
          aria-label="Objective"
          placeholder={isFirstTurn ? "Ask about the chain, or describe a payment" : "Follow up"}
          rows={1}
          required
          value={objective}
          onChange={(event) => setObjective(event.target.value)}
          onKeyDown={submitOnEnter}
        />
        <output className="small">
          {objective && !domain && steps && <Routing steps={steps} />}
        </output>
        <div className="row">
          <NetworkSelect
            none={isFirstTurn ? undefined : "As in the last turn"}
            value={network}
            onChange={setNetwork}
          />
          <Select
            label="Domain"
            none="Automatic"
            options={domains}
            value={domain}
            onChange={setDomain}
          />
          <button className="primary" disabled={busy}>
            Run
          </button>
        </div>
        <Failure problem={problem} />
      </Form>
      {isFirstTurn && (
        <Examples
          onPick={(example) => {
            flushSync(() => setObjective(example));
            box.current?.focus();
            // Typing then replaces the blank, as in "0x…".
            const blank = /\S*…/.exec(example);
            if (blank) box.current?.setSelectionRange(blank.index, blank.index + blank[0].length);
          }}
        />
      )}
    </>
  );
}
