// The real binary, in a home folder of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const ROOT = resolve(import.meta.dirname, "../../..");
export const PASSPHRASE = "seven tall larches";

const BINARY = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug/avalanche-ai");
const NOWHERE = "http://127.0.0.1:9";

export class World {
  #folder = mkdtempSync(join(tmpdir(), "dashboard-"));
  #server;
  #env = { AVALANCHE_AI_HOME: this.#folder, AVALANCHE_AI_KDF_COST: "10" };

  /** No built-in URL survives, so every request stays on loopback. */
  constructor({ local, fuji = NOWHERE, config = "", policy = "" } = {}) {
    this.file("policy.toml", policy);
    this.file(
      "config.toml",
      `default_network = "${local ? "local" : "sandbox"}"
       networks.local.rpc_url = "${local ?? NOWHERE}"
       networks.fuji.rpc_url = "${fuji}/ext/bc/C/rpc"
       networks.mainnet.rpc_url = "${NOWHERE}"
       ${config}`,
    );
  }

  /** Writes a file, and gives its path. */
  file(name, content) {
    const path = join(this.#folder, name);
    writeFileSync(path, content);
    return path;
  }

  /** Runs a command with `--json`. Only commands have the passphrase, and never the server. */
  async cli(args, { input, passphrase = PASSPHRASE } = {}) {
    const env = { ...this.#env, AVALANCHE_AI_PASSPHRASE: passphrase };
    const stdio = ["pipe", "pipe", "ignore"];
    const child = spawn(BINARY, [...args, "--json"], { cwd: this.#folder, env, stdio });
    child.stdin.end(input);
    const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
    return { code, json: JSON.parse(stdout), stdout };
  }

  /** What a command that must succeed prints. */
  async ok(args, options) {
    const { code, json, stdout } = await this.cli(args, options);
    if (code !== 0) throw new Error(`${args.join(" ")} exited with ${code}: ${stdout}`);
    return json;
  }

  /** Starts `serve`, and keeps the `url`, `link` and `token` that it prints. */
  async serve() {
    const args = ["serve", "--listen", "0", "--json", "--quiet"];
    const stdio = ["ignore", "pipe", "pipe"];
    this.#server = spawn(BINARY, args, { cwd: this.#folder, env: this.#env, stdio });
    // A warning is a refused request, which many tests make on purpose.
    createInterface(this.#server.stderr).on("line", (line) => {
      if (!line.includes('"level":"warn"')) console.error(line);
    });
    let printed = "";
    for await (const chunk of this.#server.stdout) {
      printed += chunk;
      if (printed.endsWith("}\n")) break;
    }
    const { url, link, token } = JSON.parse(printed);
    if (!url) throw new Error(`no server: ${printed}`);
    return Object.assign(this, { url, link, token });
  }

  /** Posts to the API as the owner, and gives the reply once any task has ended or waits. */
  async post(route, body) {
    const headers = { authorization: `Bearer ${this.token}` };
    const request = { method: "POST", headers, body: JSON.stringify(body) };
    const reply = await fetch(`${this.url}/api/v1/${route}?wait=true`, request);
    if (!reply.ok) throw new Error(`${route}: ${await reply.text()}`);
    return reply.json();
  }

  async kill() {
    if (this.#server?.kill("SIGKILL")) await once(this.#server, "exit");
  }

  async close() {
    await this.kill();
    rmSync(this.#folder, { recursive: true });
  }
}
