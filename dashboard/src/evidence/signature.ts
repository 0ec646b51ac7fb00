import { ed25519 } from "@noble/curves/ed25519.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";

/** Ed25519 by RFC 8032's strict rules, which refuse weak keys and second spellings. */
export function isSigned(message: string, signature: Uint8Array, key: Uint8Array): boolean {
  if (signature.length !== 64) return false;
  return ed25519.verify(signature, utf8ToBytes(message), key, { zip215: false });
}
