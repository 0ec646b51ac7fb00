import type { ReactElement } from "react";
import { useNetworks, useSession } from "../api/queries";
import { Select } from "./Select";

interface Props {
  none?: string;
  value: string | undefined;
  onChange: (network: string | undefined) => void;
}

export function NetworkSelect({ none, ...props }: Props): ReactElement {
  const names = useNetworks().data?.networks.map((network) => network.name) ?? [];
  const usual = useSession().data?.network;
  return <Select label="Network" options={names} none={none ?? `Default (${usual})`} {...props} />;
}
