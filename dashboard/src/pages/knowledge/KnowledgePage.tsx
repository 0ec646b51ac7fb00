import type { ReactElement } from "react";
import { Route, Switch } from "wouter";
import { Page } from "../../ui/Page";
import { Tabs } from "../../ui/Tabs";
import { Contacts } from "./Contacts";
import { Context } from "./Context";
import { Memories } from "./Memories";

export function KnowledgePage(): ReactElement {
  return (
    <Page title="Context and memory" about="What a task knows before it starts.">
      <Tabs
        of={{ Context: "/context", "Address book": "/context/contacts", Memory: "/context/memory" }}
      />
      <Switch>
        <Route path="/context/contacts" component={Contacts} />
        <Route path="/context/memory" component={Memories} />
        <Route component={Context} />
      </Switch>
    </Page>
  );
}
