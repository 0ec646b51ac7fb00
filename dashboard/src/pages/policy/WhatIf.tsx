import { type ReactElement, useState } from "react";
import useSWR from "swr";
import { api, data } from "../../api/client";
import { useDomains, useSession, useTools } from "../../api/queries";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Field } from "../../ui/Field";
import { Loaded } from "../../ui/Loaded";
import { NetworkSelect } from "../../ui/NetworkSelect";
import { Prose } from "../../ui/Prose";
import { Select } from "../../ui/Select";
import { useSettled } from "../../ui/useSettled";

export function WhatIf(): ReactElement {
  const tools = useTools().data?.tools ?? [];
  const domains = useDomains().data?.domains ?? [];
  const me = useSession().data?.actor;
  const [tool, setTool] = useState<string>();
  const [capability, setCapability] = useState<string>();
  const [network, setNetwork] = useState<string>();
  const [domain, setDomain] = useState<string>();
  const [actor, setActor] = useState("");

  const capabilities = new Set([...tools, ...domains].flatMap((it) => it.capabilities));
  const body = {
    tool,
    network,
    domain,
    capabilities: capability ? [capability] : [],
    actor: useSettled(actor.trim()) || me,
  };
  const isAsked = !!(tool ?? capability);
  const query = useSWR(isAsked && ["what-if", body], () =>
    data(api.POST("/api/v1/policy/check", { body })),
  );

  return (
    <Card title="What if">
      <div className="fields">
        <Select
          label="Tool"
          none="None"
          options={tools.map((it) => it.name).sort()}
          value={tool}
          onChange={setTool}
        />
        <Select
          label="Capability"
          none="The tool's"
          options={[...capabilities].sort()}
          value={capability}
          onChange={setCapability}
        />
        <NetworkSelect value={network} onChange={setNetwork} />
        <Select
          label="Domain"
          none="None"
          options={domains.map((it) => it.id)}
          value={domain}
          onChange={setDomain}
        />
        <Field label="Actor" placeholder={me} value={actor} onChange={setActor} />
      </div>
      {isAsked && (
        <Loaded query={query}>
          {({ verdict, rules, reasons, network: on }) => (
            <output className="stack tight" aria-label="Verdict">
              <p>
                <Badge of={verdict} /> on {on}
              </p>
              {rules.map((rule, place) => (
                <p key={rule}>
                  <code>{rule}</code> <Prose>{reasons[place] ?? ""}</Prose>
                </p>
              ))}
            </output>
          )}
        </Loaded>
      )}
      <p className="muted small">
        {!isAsked && "Choose a tool or a capability. "}
        Nothing is run. Rules on amounts and recipients judge simulated effects, so they take no
        part here.
      </p>
    </Card>
  );
}
