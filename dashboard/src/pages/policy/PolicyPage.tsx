import type { ReactElement } from "react";
import useSWR from "swr";
import { api, data } from "../../api/client";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Copyable } from "../../ui/Copyable";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Pairs } from "../../ui/Pairs";
import { Prose } from "../../ui/Prose";
import { Table } from "../../ui/Table";
import { WhatIf } from "./WhatIf";

export function PolicyPage(): ReactElement {
  const query = useSWR("policy", () => data(api.GET("/api/v1/policy")));
  return (
    <Page
      title="Policy"
      about={
        <Prose>Of all rules that match, the strictest wins. Yours are in `policy.toml`.</Prose>
      }
    >
      <WhatIf />
      <Card title="Rules in force">
        <Loaded query={query}>
          {({ rules, digest }) => (
            <>
              <Table
                rows={rules}
                columns={{
                  Rule: (it) => <span className="mono name">{it.id}</span>,
                  Verdict: (it) => <Badge of={it.verdict} />,
                  Why: (it) => <Prose>{it.why}</Prose>,
                }}
              />
              <Pairs of={{ Digest: <Copyable>{digest}</Copyable> }} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
