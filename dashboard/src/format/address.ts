import { keccak_256 } from "@noble/hashes/sha3.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

/** Writes each address in `text` as wallets do (EIP-55), so that the two can be compared by eye. */
export function checksummed(text: string): string {
  return text.replace(/\b0x([0-9a-f]{40})\b/g, (_, digits: string) => {
    const hash = bytesToHex(keccak_256(utf8ToBytes(digits)));
    const cased = digits.replace(/[a-f]/g, (letter, place: number) =>
      hash.charAt(place) >= "8" ? letter.toUpperCase() : letter,
    );
    return `0x${cased}`;
  });
}
