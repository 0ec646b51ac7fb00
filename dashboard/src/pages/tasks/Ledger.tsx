import type { ReactElement } from "react";
import { useLedger } from "../../api/queries";
import { counted } from "../../format/text";
import { Card } from "../../ui/Card";
import { Copyable } from "../../ui/Copyable";
import { Icon } from "../../ui/Icon";
import { Loaded } from "../../ui/Loaded";
import { Pairs } from "../../ui/Pairs";
import { saveFile } from "../../ui/saveFile";

export function Ledger(): ReactElement {
  return (
    <Card title="Ledger">
      <Loaded query={useLedger()}>
        {({ checkpoint, key }) => (
          <>
            <Pairs
              of={{
                Size: counted(checkpoint.size, "record"),
                Root: <Copyable>{checkpoint.root}</Copyable>,
                "Verifier key": <Copyable>{key}</Copyable>,
              }}
            />
            <div className="row">
              <button
                onClick={() =>
                  saveFile(`checkpoint-${checkpoint.size}.txt`, new Blob([checkpoint.note]))
                }
              >
                <Icon name="download" /> Download checkpoint
              </button>
              <p className="muted small">
                Kept away from this server, it shows any later rewrite of the ledger.
              </p>
            </div>
          </>
        )}
      </Loaded>
    </Card>
  );
}
