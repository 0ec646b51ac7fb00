// The signed request. The OpenAPI document leaves it open, since it is a stored format:
// `Request` in crates/approval/src/v1/shapes.rs defines it.
import { whole, withUnit } from "../../format/amount";
import { visible } from "../../format/text";

export interface Request {
  id: string;
  created: string;
  expires: string;
  permissions: string[];
  risk: string;
  actor: string;
  reason: string;
  title: string;
  tool: string;
  network: {
    name: string;
    chain_id: number;
    environment: string;
    generation: string | null;
  } | null;
  transactions: { from: string; gas_limit: number; max_fee_per_gas: string }[];
  minimum: { asset: string; amount: string } | null;
  effects: {
    balance_changes: { account: string; asset: string; change: string }[];
    allowances: { token: string; owner: string; spender: string; amount: string }[];
    nft_transfers: { contract: string; from: string; to: string; token_id: string }[];
    authority: { contract: string; holder: string; power: string; granted: boolean }[];
    created: string[];
  };
  assets: { id: string; symbol: string; decimals: number; listed: boolean }[];
  beneficiaries: { address: string; origin: string; name: string | null }[];
  notes: string[];
  warnings: { code: string; message: string }[];
  preview: string | null;
  names?: Record<string, string>;
}

export interface Effect {
  account: string;
  change: string;
}

/** Permit2's maximum has this many bits. From there on, an allowance is no limit. */
const UNLIMITED_BITS = 160n;

/** In whole units. A token that the registry does not list could call itself anything. */
export function amount({ assets }: Request, id: string, units: bigint | string): string {
  const asset = assets.find((it) => it.id === id);
  if (!asset) return `${units} of the smallest units of ${id}, whose decimals could not be read`;
  const shown = (symbol: string | null): string =>
    visible(withUnit(whole(units, asset.decimals), symbol));
  if (asset.listed) return shown(asset.symbol);
  if (asset.symbol.toLowerCase() === id) return `${shown(null)} of the unlisted token ${id}`;
  return `${shown(asset.symbol)} (the unlisted token ${id})`;
}

/** What the operator or the registry calls an address. It never comes from a chain. */
export function nameOf(request: Request, address: string): string | undefined {
  const name =
    request.names?.[address] ??
    request.assets.find((it) => it.id === address && it.listed)?.symbol ??
    request.beneficiaries.find((it) => it.address === address)?.name;
  return name ? visible(name) : undefined;
}

function named(request: Request, address: string): string {
  const name = nameOf(request, address);
  return name ? `${name} (${address})` : address;
}

function tokenInWords({ assets }: Request, id: string): string {
  const asset = assets.find((it) => it.id === id);
  if (!asset) return `the token ${id}`;
  return asset.listed ? visible(asset.symbol) : `the unlisted token ${id}`;
}

export function highestFee(request: Request): string {
  const fees = request.transactions.map((it) => BigInt(it.gas_limit) * BigInt(it.max_fee_per_gas));
  return amount(
    request,
    "native",
    fees.reduce((sum, fee) => sum + fee, 0n),
  );
}

export function sender(request: Request): string | undefined {
  return request.transactions[0]?.from;
}

export function isRehearsal(request: Request): boolean {
  return request.network?.generation != null;
}

/** What approving does. */
export function consequence(request: Request): string {
  if (request.transactions.length === 0) return "Approving writes or runs this on the server.";
  if (!request.permissions.includes("tx:sign"))
    return "Approving exports it for a wallet to sign, and pays nothing.";
  if (isRehearsal(request)) return "Approving sends it on the sandbox. No real funds move.";
  return "Approving signs and sends it. That cannot be undone.";
}

/** Everything that changed in simulation, with the sender's balances first. */
export function effects(request: Request): Effect[] {
  const { balance_changes, allowances, nft_transfers, authority, created } = request.effects;
  const rank = (account: string): number => Number(account !== sender(request));
  return [
    ...balance_changes
      .toSorted((one, other) => rank(one.account) - rank(other.account))
      .map(({ account, asset, change }) => ({
        account,
        change: `${BigInt(change) > 0n ? "+" : ""}${amount(request, asset, change)}`,
      })),
    ...allowances.map(({ token, owner, spender, amount: units }) => {
      const isUnlimited = BigInt(units) >> (UNLIMITED_BITS - 1n) > 0n;
      const most = isUnlimited
        ? `an unlimited amount of ${tokenInWords(request, token)}`
        : amount(request, token, units);
      return { account: spender, change: `may take ${most} from ${named(request, owner)}` };
    }),
    ...nft_transfers.map((it) => ({
      account: it.to,
      change: `gets token ${it.token_id} of ${named(request, it.contract)} from ${named(request, it.from)}`,
    })),
    ...authority.map((it) => ({
      account: it.holder,
      change: `${it.granted ? "becomes" : "is no longer"} ${visible(it.power)} of ${named(request, it.contract)}`,
    })),
    ...created.map((account) => ({ account, change: "is created" })),
  ];
}
