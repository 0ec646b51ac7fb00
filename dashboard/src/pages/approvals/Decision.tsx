import { type ReactElement, useState } from "react";
import { api, ApiError, data } from "../../api/client";
import type { Schemas, Task } from "../../api/types";
import { fingerprint } from "../../evidence/hashes";
import type { JsonObject } from "../../evidence/json";
import { Callout } from "../../ui/Callout";
import { Disclosure } from "../../ui/Disclosure";
import { Failure } from "../../ui/Failure";
import { Field } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Prose } from "../../ui/Prose";
import { saveFile } from "../../ui/saveFile";
import { useAction } from "../../ui/useAction";
import { consequence, type Request } from "./request";

interface Props {
  approval: Schemas["ApprovalCase"];
  request: Request;
  onDecided: (task: Task) => Promise<void>;
}

export function Decision({ approval, request, onDecided }: Props): ReactElement {
  const [passphrase, setPassphrase] = useState("");
  const [signature, setSignature] = useState("");
  const [reason, setReason] = useState("");
  const params = { path: { id: approval.id } };
  const { run, busy, problem } = useAction(async (send: () => Promise<Task>) => {
    setPassphrase("");
    await onDecided(await send());
    setSignature("");
  });
  const approve = (proof: Omit<Schemas["Consent"], "fingerprint">): Promise<Task> => {
    // Hashed here, from what is on the screen, so the server can approve nothing else by it.
    const body = { ...proof, fingerprint: fingerprint(approval.request as JsonObject) };
    return data(api.POST("/api/v1/approvals/{id}/approve", { params, body }));
  };
  const deny = (): Promise<Task> =>
    data(api.POST("/api/v1/approvals/{id}/deny", { params, body: { reason } }));
  const isSigned = approval.needs_signature;
  const isShort = approval.quorums.some((it) => it.missing > 1);

  return (
    <>
      <Failure problem={approval.obstacle ?? problem} />
      {!approval.obstacle && (
        <Form
          className="stack tight"
          onSubmit={() => run(() => approve(isSigned ? { passphrase } : {}))}
        >
          <p>
            {isShort
              ? "Approving adds your signature. Others must approve too before anything is done."
              : consequence(request)}
          </p>
          {isSigned && !isSecureContext && (
            <Callout tone="warn" title="This connection is not encrypted">
              A passphrase would cross the network in the clear. Sign on your own machine instead.
            </Callout>
          )}
          {isSigned && (
            <Field
              label="Your approver passphrase"
              type="password"
              required
              value={passphrase}
              onChange={setPassphrase}
            />
          )}
          <button className="primary" disabled={busy}>
            {busy ? "Working…" : "Approve"}
          </button>
        </Form>
      )}
      <Form className="stack tight" onSubmit={() => run(deny)}>
        <Field label="Reason to deny (optional)" value={reason} onChange={setReason} />
        <button className="danger" disabled={busy}>
          Deny
        </button>
      </Form>
      {isSigned && !approval.obstacle && (
        <Disclosure summary="Sign on your own machine">
          <p className="muted">
            <Prose>Run `avalanche-ai approvals sign` on the file, and paste what it prints.</Prose>
          </p>
          <button
            onClick={() =>
              saveFile(`${approval.id}.json`, new Blob([JSON.stringify({ request }, null, 2)]))
            }
          >
            Download request
          </button>
          <Form
            className="stack tight"
            onSubmit={() => run(() => approve({ signature: parsed(signature) }))}
          >
            <Field label="Signature" required value={signature} onChange={setSignature} />
            <button disabled={busy}>Hand in signature</button>
          </Form>
        </Disclosure>
      )}
    </>
  );
}

function parsed(signature: string): Record<string, string> {
  try {
    return JSON.parse(signature);
  } catch {
    const hint = "Paste all that `avalanche-ai approvals sign` printed, with its braces.";
    const message = "the signature is not JSON";
    throw new ApiError(400, { kind: "input", code: "bad-signature", message, hint });
  }
}
