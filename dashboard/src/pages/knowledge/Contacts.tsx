import { type ReactElement, useState } from "react";
import useSWR from "swr";
import { api, data } from "../../api/client";
import { visible } from "../../format/text";
import { Copyable } from "../../ui/Copyable";
import { Empty } from "../../ui/Empty";
import { Failure } from "../../ui/Failure";
import { Field } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Loaded } from "../../ui/Loaded";
import { Needs } from "../../ui/Needs";
import { Remove } from "../../ui/Remove";
import { Table } from "../../ui/Table";
import { useAction } from "../../ui/useAction";

const ROUTE = "/api/v1/contacts/{name}";

export function Contacts(): ReactElement {
  const query = useSWR("contacts", () => data(api.GET("/api/v1/contacts")));
  const [name, setName] = useState("");
  const [address, setAddress] = useState("");
  const save = useAction(async () => {
    const path = { name: name.trim() };
    const known = (await query.mutate())?.contacts.find(
      (it) => it.name.toLowerCase() === path.name.toLowerCase(),
    );
    if (
      known &&
      !confirm(
        `Payments to ${known.name} go to ${known.address}. Send them to ${address} from now on?`,
      )
    )
      return;
    await data(api.PUT(ROUTE, { params: { path }, body: { address: address.trim() } }));
    setName("");
    setAddress("");
    await query.mutate();
  });
  const remove = async (contact: string): Promise<void> => {
    await data(api.DELETE(ROUTE, { params: { path: { name: contact } } }));
    await query.mutate();
  };
  return (
    <>
      <Needs grant="operator" to="change the address book">
        <Form onSubmit={save.run}>
          <Field label="Name" required value={name} onChange={setName} />
          <Field
            label="Address"
            required
            placeholder="0x… or P-…"
            value={address}
            onChange={setAddress}
          />
          <button className="primary" disabled={save.busy}>
            Save
          </button>
        </Form>
      </Needs>
      <Failure problem={save.problem} />
      <Loaded query={query}>
        {({ contacts }) =>
          contacts.length === 0 ? (
            <Empty icon="memory" title="No contacts yet">
              A name works wherever an address does.
            </Empty>
          ) : (
            <div className="card">
              <Table
                rows={contacts}
                columns={{
                  Name: (it) => <strong>{visible(it.name)}</strong>,
                  Address: (it) => <Copyable>{it.address}</Copyable>,
                  "": (it) => (
                    <Remove key={it.name} what={it.name} remove={() => remove(it.name)} />
                  ),
                }}
              />
            </div>
          )
        }
      </Loaded>
    </>
  );
}
