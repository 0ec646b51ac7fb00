import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { canonical, type Json } from "./json";

/** SHA-256 of the bytes that `prefix` spells in hex, followed by `rest`. */
function hash(prefix: string, rest = ""): string {
  return bytesToHex(sha256(concatBytes(hexToBytes(prefix), utf8ToBytes(rest))));
}

export function fingerprint(subject: Json): string {
  return hash("", canonical(subject));
}

export function bodyDigest(salt: string, body: Json): string {
  return hash(salt, canonical(body));
}

export function recordHash(header: Json): string {
  return hash("00", canonical(header));
}

/** The RFC 6962 root that an inclusion proof leads to, or null if it does not fit the tree. */
export function rootOf(index: bigint, size: bigint, leaf: string, proof: string[]): string | null {
  if (index >= size) return null;
  const sibling = proof.at(-1);
  if (size === 1n || sibling === undefined) return size === 1n && !sibling ? leaf : null;
  const left = 1n << BigInt((size - 1n).toString(2).length - 1);
  const isLeft = index < left;
  const below = isLeft
    ? rootOf(index, left, leaf, proof.slice(0, -1))
    : rootOf(index - left, size - left, leaf, proof.slice(0, -1));
  return below && hash(isLeft ? `01${below}${sibling}` : `01${sibling}${below}`);
}
