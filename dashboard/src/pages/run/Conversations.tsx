import type { ReactElement } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { api, data } from "../../api/client";
import { visible } from "../../format/text";
import { Loaded } from "../../ui/Loaded";
import { Time } from "../../ui/Time";

export function Conversations({ current }: { current: string | undefined }): ReactElement {
  const query = useSWR("conversations", () => data(api.GET("/api/v1/conversations")));
  return (
    <nav className="conversations" aria-label="Conversations">
      <h2>Conversations</h2>
      <Loaded query={query}>
        {({ conversations }) => (
          <>
            {conversations.length === 0 && (
              <p className="muted">None yet. Each will be kept here.</p>
            )}
            {conversations.map(({ conversation, objective, time }) => (
              <Link
                key={conversation}
                href={`/?chat=${conversation}`}
                aria-current={conversation === current ? "page" : undefined}
              >
                <span className="clipped">{visible(objective)}</span>
                <Time at={time} />
              </Link>
            ))}
          </>
        )}
      </Loaded>
    </nav>
  );
}
