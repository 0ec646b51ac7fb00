import type { ReactElement } from "react";
import { Route, Switch } from "wouter";
import { ApprovalPage } from "../pages/approvals/ApprovalPage";
import { HistoryPage, InboxPage, OutboxPage } from "../pages/approvals/lists";
import { CatalogPage } from "../pages/catalog/CatalogPage";
import { ChartsPage } from "../pages/charts/ChartsPage";
import { KnowledgePage } from "../pages/knowledge/KnowledgePage";
import { NetworksPage } from "../pages/networks/NetworksPage";
import { PolicyPage } from "../pages/policy/PolicyPage";
import { RunPage } from "../pages/run/RunPage";
import { TaskPage } from "../pages/tasks/TaskPage";
import { TasksPage } from "../pages/tasks/TasksPage";
import { VerifyWithServerKey } from "../pages/verify/VerifyPage";
import { Empty } from "../ui/Empty";
import { Page } from "../ui/Page";

export function Routes(): ReactElement {
  return (
    <Switch>
      <Route path="/" component={RunPage} />
      <Route path="/approvals" component={InboxPage} />
      <Route path="/approvals/all" component={HistoryPage} />
      <Route path="/approvals/outbox" component={OutboxPage} />
      <Route path="/approvals/:id">{({ id }) => <ApprovalPage key={id} id={id} />}</Route>
      <Route path="/tasks" component={TasksPage} />
      <Route path="/tasks/:id">{({ id }) => <TaskPage key={id} id={id} />}</Route>
      <Route path="/verify" component={VerifyWithServerKey} />
      <Route path="/charts/:view?" component={ChartsPage} />
      <Route path="/policy" component={PolicyPage} />
      <Route path="/networks" component={NetworksPage} />
      <Route path="/domains/:view?" component={CatalogPage} />
      <Route path="/context/:view?" component={KnowledgePage} />
      <Route>
        <Page title="Not found">
          <Empty icon="warning" title="There is no such page">
            Choose one from the menu.
          </Empty>
        </Page>
      </Route>
    </Switch>
  );
}
