import type { ReactElement } from "react";
import { Route, Switch } from "wouter";
import { Page } from "../../ui/Page";
import { Tabs } from "../../ui/Tabs";
import { Spending } from "./Spending";
import { type Source, ToolChart } from "./ToolChart";
import { Watch } from "./Watch";

const READINGS: Record<string, Source> = {
  portfolio: {
    title: "Portfolio",
    tool: "portfolio",
    about: "What your addresses hold on the C-, P- and X-Chains.",
    field: {
      label: "Addresses or names, with commas between",
      placeholder: "my wallet",
      toArguments: (text) => ({ address: text.split(",").map((it) => it.trim()) }),
    },
  },
  runway: {
    title: "L1 runway",
    tool: "l1_validators",
    about: "When each validator of an L1 runs out of AVAX.",
    field: {
      label: "Subnet id",
      placeholder: "The network's own",
      toArguments: (text) => ({ subnet_id: text }),
    },
  },
  chain: {
    title: "Chain statistics",
    tool: "chain_stats",
    about: "Block time, throughput and fees.",
    field: {
      label: "Since",
      placeholder: "1h, 7d or 2026-03-01",
      toArguments: (text) => ({ since: text }),
    },
  },
  standing: {
    title: "Standing approvals",
    tool: "budget_status",
    about: "What agents may still spend without asking.",
  },
};

export function ChartsPage(): ReactElement {
  const readings = Object.entries(READINGS);
  const tabs = Object.fromEntries(readings.map(([view, it]) => [it.title, `/charts/${view}`]));
  return (
    <Page title="Charts" about="Every figure is a recorded reading, with nothing estimated here.">
      <Tabs of={{ Spending: "/charts", Watch: "/charts/watch", ...tabs }} />
      <Switch>
        <Route path="/charts/watch" component={Watch} />
        {readings.map(([view, reading]) => (
          <Route key={view} path={`/charts/${view}`}>
            <ToolChart key={view} {...reading} />
          </Route>
        ))}
        <Route component={Spending} />
      </Switch>
    </Page>
  );
}
