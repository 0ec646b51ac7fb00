//! Avalanche's text forms, written without the product's code so that each checks the other.

use alloy_primitives::hex;
use sha2::{Digest, Sha256};

/// Made-up 32-byte id number `number`, in cb58.
pub fn id(number: u32) -> String {
    cb58(&Sha256::digest(number.to_be_bytes()))
}

/// Made-up NodeID number `number`.
pub fn node_id(number: u32) -> String {
    format!("NodeID-{}", cb58(&Sha256::digest(number.to_le_bytes())[..20]))
}

pub(super) fn cb58(bytes: &[u8]) -> String {
    bs58::encode(bytes).as_cb58(None).into_string()
}

pub(super) fn from_cb58(text: &str) -> Option<Vec<u8>> {
    bs58::decode(text).as_cb58(None).into_vec().ok()
}

/// The `hex` encoding, with its checksum.
pub(super) fn checked_hex(bytes: &[u8]) -> String {
    hex::encode_prefixed([bytes, &Sha256::digest(bytes)[28..]].concat())
}

pub(super) fn rfc3339(seconds: u64) -> String {
    jiff::Timestamp::from_second(seconds.try_into().unwrap()).unwrap().to_string()
}
