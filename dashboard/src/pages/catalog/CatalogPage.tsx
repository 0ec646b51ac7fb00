import { type ReactElement, useState } from "react";
import { Route, Switch } from "wouter";
import { useDomains, useTools } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { counted, visible } from "../../format/text";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Disclosure } from "../../ui/Disclosure";
import { Empty } from "../../ui/Empty";
import { Field } from "../../ui/Field";
import { JsonText } from "../../ui/JsonText";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Pairs } from "../../ui/Pairs";
import { Tabs } from "../../ui/Tabs";
import { Tags } from "../../ui/Tags";

export function CatalogPage(): ReactElement {
  return (
    <Page
      title="Domains and tools"
      about="An objective is routed to a domain, which may call its own tools and no others."
    >
      <Tabs of={{ Domains: "/domains", Tools: "/domains/tools" }} />
      <Switch>
        <Route path="/domains/tools" component={Tools} />
        <Route component={Domains} />
      </Switch>
    </Page>
  );
}

function Domains(): ReactElement {
  return (
    <Loaded query={useDomains()}>
      {({ domains }) => (
        <div className="grid">
          {domains.map(({ id, title, risk, capabilities, examples, tools, prompt }) => (
            <Card key={id} title={title} aside={<code>{id}</code>}>
              <ul className="stack tight muted">
                {examples.map((example) => (
                  <li key={example}>{example}</li>
                ))}
              </ul>
              <Pairs of={{ "At most": <Tags of={capabilities} />, Risk: <Badge of={risk} /> }} />
              <div className="rows">
                <Disclosure summary={counted(tools.length, "tool")}>
                  <Tags of={tools} />
                </Disclosure>
                <Disclosure summary="What the model is told">
                  <pre>{visible(prompt)}</pre>
                </Disclosure>
              </div>
            </Card>
          ))}
        </div>
      )}
    </Loaded>
  );
}

function Tools(): ReactElement {
  const [search, setSearch] = useState("");
  const matches = ({ name, description, domains }: Schemas["ToolListing"]): boolean => {
    const text = [name, description, ...domains].join(" ").toLowerCase();
    return search
      .toLowerCase()
      .split(/\s+/)
      .every((word) => text.includes(word));
  };
  return (
    <>
      <Field label="Search" type="search" value={search} onChange={setSearch} />
      <Loaded query={useTools()}>
        {({ tools }) =>
          tools.some(matches) ? (
            <ul className="card rows" aria-label="Tools">
              {tools.filter(matches).map((tool) => (
                <li key={tool.name}>
                  <Tool {...tool} />
                </li>
              ))}
            </ul>
          ) : (
            <Empty icon="tools" title="No tool matches">
              Try fewer words.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Tool(tool: Schemas["ToolListing"]): ReactElement {
  const description = visible(tool.description);
  return (
    <Disclosure
      summary={
        <>
          <strong className="mono">{visible(tool.name)}</strong>
          <span className="muted clipped">{description}</span>
          {tool.read_only ? <Badge of="reads" /> : <Badge of="writes" tone="warn" />}
        </>
      }
    >
      <p>{description}</p>
      <Pairs
        of={{
          Usage: <code>{visible(tool.usage)}</code>,
          Needs: <Tags of={tool.capabilities} />,
          Risk: <Badge of={tool.risk} />,
          Domains: tool.domains.length > 0 && <Tags of={tool.domains} />,
          Arguments: <JsonText of={tool.schema} />,
        }}
      />
    </Disclosure>
  );
}
