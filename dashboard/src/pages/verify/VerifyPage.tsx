import { type ReactElement, useMemo, useState } from "react";
import { useLedger } from "../../api/queries";
import { MAX_BUNDLE_BYTES } from "../../evidence/bundle";
import { verify } from "../../evidence/verify";
import { visible } from "../../format/text";
import { Failure } from "../../ui/Failure";
import { Field } from "../../ui/Field";
import { Icon } from "../../ui/Icon";
import { Page } from "../../ui/Page";
import { Prose } from "../../ui/Prose";
import { useAction } from "../../ui/useAction";
import { ReportView } from "./ReportView";

async function read(file: File): Promise<{ name: string; bytes: Uint8Array }> {
  // One byte too many is enough for the verifier to refuse it.
  const start = await file.slice(0, MAX_BUNDLE_BYTES + 1).arrayBuffer();
  return { name: file.name, bytes: new Uint8Array(start) };
}

export function VerifyWithServerKey(): ReactElement {
  return <VerifyPage serverKey={useLedger().data?.key} />;
}

export function VerifyPage({ serverKey }: { serverKey?: string }): ReactElement {
  const [typed, setTyped] = useState<string>();
  const key = typed ?? serverKey ?? "";
  const { run: open, result: file, problem } = useAction(read);
  const report = useMemo(() => (file && key.trim() ? verify(file.bytes, key) : null), [file, key]);

  return (
    <Page
      title="Verify"
      about="Checks a receipt's bundle in this browser, with code of its own. The file is sent nowhere."
    >
      <div className="card stack">
        <div className="stack tight">
          <Field
            label="Verifier key"
            placeholder="avalanche-ai/ledger/…"
            value={key}
            onChange={setTyped}
          />
          <p className="muted small">
            <Prose>
              {key === serverKey
                ? "This is the server's own key. To check another ledger, or this server itself, paste a key that you kept."
                : "`avalanche-ai evidence key` prints it. Get it from the ledger's owner, and not along with the bundle."}
            </Prose>
          </p>
        </div>
        <div className="drop">
          <Icon name="upload" />
          <strong>{file ? visible(file.name) : "Drop a bundle here, or choose one"}</strong>
          {file && !report && <span className="muted">Now give the verifier key.</span>}
          {/* It covers the area, so the browser's own handling of a drop applies. */}
          <input
            type="file"
            aria-label="Bundle"
            onChange={({ target }) => {
              if (target.files?.[0]) open(target.files[0]);
              // Otherwise the same file, once edited, could not be chosen again.
              target.value = "";
            }}
          />
        </div>
        <Failure problem={problem} />
      </div>
      {report && <ReportView report={report} />}
    </Page>
  );
}
