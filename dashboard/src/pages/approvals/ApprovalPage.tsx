import type { ReactElement } from "react";
import useSWR, { useSWRConfig } from "swr";
import { Link } from "wouter";
import { api, data } from "../../api/client";
import { LIVE } from "../../api/queries";
import type { Schemas, Task } from "../../api/types";
import { capitalized, visible } from "../../format/text";
import { LiveTask } from "../../task/LiveTask";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Loaded } from "../../ui/Loaded";
import { Needs } from "../../ui/Needs";
import { Page } from "../../ui/Page";
import { Decision } from "./Decision";
import type { Request } from "./request";
import { RequestView } from "./RequestView";

export function ApprovalPage({ id }: { id: string }): ReactElement {
  const query = useSWR(
    ["approval", id],
    () => data(api.GET("/api/v1/approvals/{id}", { params: { path: { id } } })),
    LIVE,
  );
  const { mutate } = useSWRConfig();
  const decided = async (task: Task): Promise<void> => {
    await Promise.all([mutate(["task", task.id], task), mutate("approvals"), query.mutate()]);
    // The outcome is at the top, and the button that had the focus may be gone.
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  };
  return (
    <Page title="Approval" about={id} actions={<Link href="/approvals">Back to the inbox</Link>}>
      <Loaded query={query}>
        {(approval) => {
          const request = approval.request as unknown as Request;
          const isPending = approval.state === "pending";
          const state = approval.settled_by.length > 0 ? "settled" : approval.state;
          return (
            <>
              {!isPending && <LiveTask id={approval.task} />}
              <h2 className="headline">{visible(request.title)}</h2>
              <div className="columns wide">
                <RequestView approval={approval} request={request} />
                <Card title="Decision" aside={<Badge of={state} />}>
                  {approval.reason && <p>{visible(capitalized(approval.reason))}</p>}
                  {approval.quorums.map((quorum, place) => (
                    <Quorum key={place} {...quorum} />
                  ))}
                  {isPending && (
                    <Needs grant="approver" to="decide">
                      <Decision approval={approval} request={request} onDecided={decided} />
                    </Needs>
                  )}
                  <Link href={`/tasks/${approval.task}`}>Task and timeline</Link>
                </Card>
              </div>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function inWords(needed: number, all: number): string {
  if (needed < all) return `${needed} of the ${all} approvers`;
  if (all === 1) return "one approval";
  return all === 2 ? "both approvers" : `all ${all} approvers`;
}

function Quorum({ needed, missing, approvers }: Schemas["QuorumProgress"]): ReactElement {
  return (
    <div className="stack tight">
      <strong>
        Needs {inWords(needed, approvers.length)}; has {needed - missing || "none yet"}
      </strong>
      <ul className="stack tight" aria-label="Approvers">
        {approvers.map(({ name, key, signed }) => (
          <li key={key} className="spread" title={key}>
            {visible(name)}{" "}
            <Badge of={signed ? "signed" : "not signed"} tone={signed ? "good" : "plain"} />
          </li>
        ))}
      </ul>
    </div>
  );
}
