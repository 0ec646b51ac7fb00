// A dishonest ledger: it signs whatever records it is given. It shares no code with the verifier.
import { createHash, generateKeyPairSync, sign } from "node:crypto";

const NAME = "avalanche-ai/ledger/0000000000000000";

function sha256(...parts) {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
}

function sorted(value) {
  const order = (_, it) =>
    it?.constructor === Object
      ? Object.fromEntries(Object.entries(it).sort(([one], [other]) => (one < other ? -1 : 1)))
      : it;
  return JSON.stringify(value, order);
}

/** The root of `leaves`, and the proof of each. */
function tree(leaves) {
  if (leaves.length === 1) return { root: leaves[0], proofs: [[]] };
  const split = 2 ** Math.ceil(Math.log2(leaves.length) - 1);
  const [left, right] = [tree(leaves.slice(0, split)), tree(leaves.slice(split))];
  const beside = ({ proofs }, { root }) => proofs.map((it) => [...it, root.toString("hex")]);
  return {
    root: sha256(Buffer.of(1), left.root, right.root),
    proofs: [...beside(left, right), ...beside(right, left)],
  };
}

/** A bundle of `entries`, with their bodies as they now are, and the new key that it verifies under. */
export function resign(entries) {
  entries.at(-1).body.evidence = [...entries.keys()].slice(0, -1);
  const headers = entries.map(({ header, salt, body }, index) => {
    const digest = sha256(Buffer.from(salt, "hex"), sorted(body)).toString("hex");
    return { ...header, index, digest };
  });
  const { root, proofs } = tree(headers.map((header) => sha256(Buffer.of(0), sorted(header))));

  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const raw = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url");
  const typed = Buffer.concat([Buffer.of(1), raw]);
  const id = sha256(`${NAME}\n`, typed).subarray(0, 4);
  const text = `${NAME}\n${entries.length}\n${root.toString("base64")}\n`;
  const signature = Buffer.concat([id, sign(null, Buffer.from(text), privateKey)]);
  const bundle = {
    format: "avalanche-ai.bundle/1",
    checkpoint: `${text}\n— ${NAME} ${signature.toString("base64")}\n`,
    entries: entries.map((it, index) => ({ ...it, header: headers[index], proof: proofs[index] })),
  };
  return {
    file: JSON.stringify(bundle),
    key: `${NAME}+${id.toString("hex")}+${typed.toString("base64")}`,
  };
}
