import type { ReactElement } from "react";
import useSWR from "swr";
import { api, data, problemOf } from "../../api/client";
import { useNetworks } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { capitalized, visible } from "../../format/text";
import { Badge } from "../../ui/Badge";
import { Callout } from "../../ui/Callout";
import { Card } from "../../ui/Card";
import { Failure } from "../../ui/Failure";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Pairs } from "../../ui/Pairs";
import { Tags } from "../../ui/Tags";

export function NetworksPage(): ReactElement {
  return (
    <Page
      title="Networks"
      about="The chain id decides what is at stake, never the name. Nothing is signed on mainnet."
    >
      <Loaded query={useNetworks()}>
        {({ networks }) => (
          <div className="grid">
            {networks.map((network) => (
              <Network key={network.name} {...network} />
            ))}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Network(network: Schemas["NetworkListing"]): ReactElement {
  const { name, aliases, endpoints, tokens } = network;
  const {
    data: health,
    error,
    isValidating,
    mutate,
  } = useSWR(
    ["health", name],
    () => data(api.GET("/api/v1/networks/{name}/health", { params: { path: { name } } })),
    { revalidateOnFocus: false },
  );
  const badges = (
    <span className="row">
      {network.default && <Badge of="default" />}
      <Badge of={network.environment} />
    </span>
  );
  return (
    <Card title={name} aside={badges}>
      <Pairs
        of={{
          "Chain id": network.chain_id,
          Coin: network.symbol,
          Endpoints: endpoints.length > 0 && <Tags of={endpoints} />,
          "P- and X-Chain": network.node && <code>{network.node}</code>,
          "Listed tokens": tokens.length > 0 && tokens.join(", "),
          "Also called": aliases.length > 0 && aliases.join(", "),
        }}
      />
      {!isValidating && <Failure problem={error ? problemOf(error) : health?.error} />}
      {!isValidating && !error && health?.detail && (
        <Callout tone="good" title={`Healthy, in ${health.milliseconds} ms`}>
          {visible(capitalized(health.detail))}
        </Callout>
      )}
      <div>
        <button disabled={isValidating} onClick={() => void mutate()}>
          {isValidating ? "Checking…" : "Check again"}
        </button>
      </div>
    </Card>
  );
}
