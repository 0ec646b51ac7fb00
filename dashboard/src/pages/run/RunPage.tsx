import type { ReactElement } from "react";
import useSWR, { useSWRConfig } from "swr";
import { Link } from "wouter";
import { api, data } from "../../api/client";
import type { Schemas } from "../../api/types";
import { visible } from "../../format/text";
import { LiveTask } from "../../task/LiveTask";
import { Card } from "../../ui/Card";
import { Disclosure } from "../../ui/Disclosure";
import { Loaded } from "../../ui/Loaded";
import { Needs } from "../../ui/Needs";
import { Page } from "../../ui/Page";
import { Time } from "../../ui/Time";
import { useParameters } from "../../ui/useParameters";
import { Composer } from "./Composer";
import { Conversations } from "./Conversations";

export function RunPage(): ReactElement {
  // The address keeps the tasks that were started here, so that they stay open after a reload.
  const [{ chat, tasks }, change] = useParameters();
  const started = tasks?.split(" ") ?? [];
  const { mutate } = useSWRConfig();

  const start = async (request: Schemas["RunRequest"]): Promise<void> => {
    const conversation = chat ?? (await data(api.POST("/api/v1/conversations"))).id;
    const task = await data(api.POST("/api/v1/tasks", { body: { ...request, conversation } }));
    await mutate(["task", task.id], task, { revalidate: false });
    change({ chat: conversation, tasks: [task.id, ...started].join(" ") }, !!chat);
  };

  return (
    <Page
      title="Run"
      about="Say what you want. Nothing is signed or sent without an approval."
      actions={
        chat && (
          <Link className="button" href="/">
            New conversation
          </Link>
        )
      }
    >
      <div className="columns">
        <div className="stack">
          <Needs grant="operator" to="run tasks">
            <Composer isFirstTurn={!chat} start={start} />
          </Needs>
          {started.map((id) => (
            <LiveTask key={id} id={id} />
          ))}
          {chat && <EarlierTurns chat={chat} except={started} />}
        </div>
        <Conversations current={chat} />
      </div>
    </Page>
  );
}

function EarlierTurns({ chat, except }: { chat: string; except: string[] }): ReactElement {
  const query = useSWR(["conversation", chat], () =>
    data(api.GET("/api/v1/conversations/{id}", { params: { path: { id: chat } } })),
  );
  return (
    <Loaded query={query}>
      {({ turns }) => {
        const earlier = turns.filter((turn) => !except.includes(turn.task)).toReversed();
        const latest = except.length === 0 ? earlier.shift() : undefined;
        return (
          <>
            {latest && <LiveTask key={latest.task} id={latest.task} />}
            {earlier.length > 0 && (
              <Card title="Earlier in this conversation">
                <ul className="rows">
                  {earlier.map(({ task, objective, time }) => (
                    <li key={task}>
                      <Disclosure
                        summary={
                          <>
                            <span className="clipped">{visible(objective)}</span>
                            <Time at={time} />
                          </>
                        }
                      >
                        <LiveTask id={task} />
                      </Disclosure>
                    </li>
                  ))}
                </ul>
              </Card>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
