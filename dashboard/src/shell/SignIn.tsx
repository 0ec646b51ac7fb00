import { type ReactElement, useState } from "react";
import { setToken } from "../api/token";
import type { Problem } from "../api/types";
import { Failure } from "../ui/Failure";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Brand } from "./Brand";

const HINT = "A token that `serve` made lasts until that server stops. Use its newest link.";

export function SignIn({ refusal }: { refusal?: Problem }): ReactElement {
  const [token, setTyped] = useState("");
  return (
    <main className="sign-in">
      <Form className="card stack" onSubmit={() => setToken(token.trim())}>
        <Brand />
        <div>
          <h1>Sign in</h1>
          <p className="muted">
            Open the link that <code>avalanche-ai serve</code> printed, or paste your token. It is
            kept until this tab closes.
          </p>
        </div>
        <Failure problem={refusal && { ...refusal, hint: HINT }} />
        <Field
          label="Token"
          type="password"
          required
          pattern="\s*[!-~]+\s*"
          value={token}
          onChange={setTyped}
        />
        <button className="primary">Sign in</button>
        <a href="/verify" onClick={() => setToken(null)}>
          Verify a receipt without signing in
        </a>
      </Form>
    </main>
  );
}
