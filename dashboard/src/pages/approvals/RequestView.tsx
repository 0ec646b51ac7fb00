import type { ReactElement, ReactNode } from "react";
import type { Schemas } from "../../api/types";
import { checksummed } from "../../format/address";
import { counted, inWords, visible } from "../../format/text";
import { exact } from "../../format/time";
import { Badge, type Tone } from "../../ui/Badge";
import { Callout } from "../../ui/Callout";
import { Card } from "../../ui/Card";
import { Copyable } from "../../ui/Copyable";
import { Disclosure } from "../../ui/Disclosure";
import { JsonText } from "../../ui/JsonText";
import { Pairs } from "../../ui/Pairs";
import { Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { amount, effects, highestFee, isRehearsal, nameOf, type Request, sender } from "./request";

/** The approver need not be the person who asked, so none of these says "you". */
const ORIGINS: Record<string, [string, Tone]> = {
  operator: ["Typed by the operator", "plain"],
  file: ["From a file that the operator named", "plain"],
  contact: ["In the address book", "good"],
  account: ["An own account", "good"],
  registry: ["A well-known contract", "good"],
  deployed: ["A contract deployed from here", "good"],
  approved: ["Approved before", "good"],
  "mcp-client": ["Given by an MCP client, not by the operator", "warn"],
  untrusted: ["Never given by the operator", "bad"],
};

interface Props {
  approval: Schemas["ApprovalCase"];
  request: Request;
}

export function RequestView({ approval, request }: Props): ReactElement {
  const { network, minimum, transactions } = request;
  const from = sender(request);
  return (
    <div className="stack">
      {request.warnings.map(({ code, message }, place) => (
        <Callout key={place} tone="warn" title={inWords(code)}>
          {visible(message)}
        </Callout>
      ))}
      {from && <Effects request={request} block={approval.block} />}
      {request.beneficiaries.length > 0 && <Beneficiaries request={request} />}
      {request.preview !== null && (
        <Card title="Preview">
          <pre>{visible(request.preview)}</pre>
        </Card>
      )}
      <Card title="Request">
        <Pairs
          of={{
            Objective: visible(request.reason),
            "Asked by": `${request.actor}, with the tool ${request.tool}`,
            Network: network && (
              <>
                {network.name}, chain {network.chain_id}{" "}
                <Badge of={isRehearsal(request) ? "rehearsal" : network.environment} />
              </>
            ),
            From: from && (
              <>
                <Name request={request} address={from} />
                <Copyable>{checksummed(from)}</Copyable>
              </>
            ),
            "Highest fee":
              from && `${highestFee(request)}, for ${counted(transactions.length, "transaction")}`,
            "Must come back":
              minimum && `at least ${amount(request, minimum.asset, minimum.amount)}`,
            Notes:
              request.notes.length > 0 &&
              request.notes.map((note, place) => <p key={place}>{visible(note)}</p>),
            Expires: (
              <>
                {exact(request.expires)}, <Time at={request.expires} />
              </>
            ),
            Fingerprint: <Copyable>{approval.fingerprint}</Copyable>,
          }}
        />
        <div className="rows">
          <Disclosure summary="Each transaction, as the command line shows it">
            <pre>{visible(approval.details)}</pre>
          </Disclosure>
          <Disclosure summary="The JSON that is signed">
            <JsonText of={request} />
          </Disclosure>
        </div>
      </Card>
    </div>
  );
}

function Name({ request, address }: { request: Request; address: string }): ReactNode {
  const name = nameOf(request, address);
  return (
    name && (
      <p>
        <strong>{name}</strong>
      </p>
    )
  );
}

function Effects({ request, block }: { request: Request; block: number | null }): ReactElement {
  const rows = effects(request);
  return (
    <Card
      title="Simulated effects"
      aside={block !== null && <span className="muted small">At block {block}, before fees</span>}
    >
      {rows.length === 0 ? (
        <p>No balance, allowance or role was seen to change.</p>
      ) : (
        <Table
          rows={rows}
          columns={{
            Account: ({ account }) => (
              <>
                <Name request={request} address={account} />
                <span className="mono">{checksummed(account)}</span>{" "}
                {account === sender(request) && <Badge of="sender" />}
              </>
            ),
            Change: ({ change }) => <strong className="figure">{checksummed(change)}</strong>,
          }}
        />
      )}
    </Card>
  );
}

function Beneficiaries({ request }: { request: Request }): ReactElement {
  return (
    <Card title="Beneficiaries">
      <Table
        rows={request.beneficiaries}
        columns={{
          Address: ({ address }) => (
            <>
              <Name request={request} address={address} />
              <Copyable>{checksummed(address)}</Copyable>
            </>
          ),
          Origin: ({ origin }) => {
            const [words, tone] = ORIGINS[origin] ?? [origin, "warn"];
            return (
              <Badge of={origin} tone={tone}>
                {words}
              </Badge>
            );
          },
        }}
      />
    </Card>
  );
}
