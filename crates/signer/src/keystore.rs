//! Web3 Secret Storage v3, as Foundry and geth write it.

use std::str::FromStr;

use aes::cipher::{KeyIvInit, StreamCipher};
use alloy_primitives::{FixedBytes, Keccak256, hex};
use avalanche_ai_approval::ApproverKey;
use avalanche_ai_types::{
    B256, Bytes, Problem, Result, random_bytes,
    text::{one_line, quoted, shorten},
};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::Sha256;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::Passphrase;

/// The largest keystore file that is read.
pub const MAX_KEYSTORE_BYTES: usize = 64 << 10;
/// The most memory that a keystore may ask scrypt to use: four times geth's standard.
const MAX_SCRYPT_BYTES: u128 = 1 << 30;
/// The largest n × r × p of scrypt: eight times geth's standard.
const MAX_SCRYPT_WORK: u128 = 1 << 24;
/// The largest r × p of scrypt, which sizes a buffer of its own.
const MAX_SCRYPT_LANES: u128 = 1 << 10;
/// The most rounds of PBKDF2.
const MAX_PBKDF2_ROUNDS: u32 = 10_000_000;

const CIPHER: &str = "aes-128-ctr";
const SCRYPT_R: u32 = 8;

pub(crate) type Secret = Zeroizing<[u8; 32]>;

/// How hard a new keystore makes each guess at its passphrase: the base-2 logarithm of scrypt's n.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost(u8);

impl Cost {
    /// The variable that sets another cost.
    pub const VARIABLE: &str = "AVALANCHE_AI_KDF_COST";
    /// geth's standard, which takes 256 MiB.
    pub const STANDARD: Self = Self(18);
    /// For keys that guard nothing, as in tests.
    pub const LOWEST: Self = Self(10);
}

impl FromStr for Cost {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let cost = text.trim().parse().ok().filter(|it| (Self::LOWEST.0..=20).contains(it));
        cost.map(Self).ok_or_else(|| {
            let message = format!("{}: {} is not from 10 to 20", Self::VARIABLE, quoted(text));
            Problem::input("bad-kdf-cost", message, "Unset it for the standard cost, 18.")
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct Keystore {
    /// Optional, and not covered by the MAC.
    pub address: Option<String>,
    /// In place of `address`, where the secret is an approver's.
    pub approver: Option<ApproverKey>,
    #[serde(alias = "Crypto")]
    crypto: Crypto,
    version: u32,
}

#[derive(Deserialize)]
struct Crypto {
    cipher: String,
    cipherparams: CipherParams,
    ciphertext: Bytes,
    #[serde(flatten)]
    kdf: Kdf,
    mac: B256,
}

#[derive(Deserialize)]
struct CipherParams {
    iv: FixedBytes<16>,
}

/// `dklen` is left out: only the first 32 bytes are used, and they do not depend on it.
#[derive(Deserialize)]
#[serde(tag = "kdf", content = "kdfparams", rename_all = "lowercase")]
enum Kdf {
    Scrypt { n: u64, r: u32, p: u32, salt: Bytes },
    Pbkdf2 { c: u32, prf: String, salt: Bytes },
}

impl Keystore {
    /// Reads a keystore, and refuses one that could not be opened with any passphrase.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_KEYSTORE_BYTES {
            return Err(bad(&format!("it is larger than {MAX_KEYSTORE_BYTES} bytes")));
        }
        let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
        // Serde's messages repeat values, and a file given by mistake may hold a bare key.
        let keystore: Self = serde_json::from_slice(bytes).map_err(|error| {
            bad(&match error.to_string() {
                missing if missing.starts_with("missing field") => missing,
                _ => format!("line {} is not as the format has it", error.line()),
            })
        })?;
        let Crypto { cipher, ciphertext, .. } = &keystore.crypto;
        if keystore.version != 3 {
            Err(bad(&format!("its version is {}", keystore.version)))
        } else if cipher != CIPHER {
            Err(bad(&format!("its cipher is {}, not {CIPHER}", one_line(&shorten(cipher, 20)))))
        } else if !(1..=32).contains(&ciphertext.len()) {
            Err(bad(&format!("it holds {} bytes, and a key has 32", ciphertext.len())))
        } else {
            Ok(keystore)
        }
    }

    /// The secret. The error's code is `wrong-passphrase` if that is the cause.
    pub(crate) fn open(&self, passphrase: &Passphrase) -> Result<Secret> {
        let Crypto { cipherparams, ciphertext, kdf, mac, .. } = &self.crypto;
        let derived = kdf.derive(passphrase)?;
        if !bool::from(mac_of(&derived, ciphertext).ct_eq(mac.as_slice())) {
            let hint = "Try again. Nothing was changed.";
            return Err(Problem::input(WRONG_PASSPHRASE, "the passphrase is wrong", hint));
        }
        // Early versions of geth dropped a key's leading zeros.
        let mut secret = Secret::default();
        let (_, digits) = secret.split_at_mut(32 - ciphertext.len());
        digits.copy_from_slice(ciphertext);
        apply_cipher(&derived, &cipherparams.iv, digits);
        Ok(secret)
    }
}

pub(crate) const WRONG_PASSPHRASE: &str = "wrong-passphrase";

/// A keystore of `secret`, with one more field that says whose it is.
pub(crate) fn seal(
    secret: &Secret,
    (field, owner): (&str, String),
    passphrase: &Passphrase,
    Cost(log_n): Cost,
) -> Result<Value> {
    if passphrase.is_empty() {
        let hint = "Choose one. It is all that keeps a program on this machine from paying.";
        return Err(Problem::input("bad-passphrase", "the passphrase is empty", hint));
    }
    let (salt, iv, n) = (random_bytes::<32>()?, random_bytes::<16>()?, 1 << log_n);
    let derived = Kdf::Scrypt { n, r: SCRYPT_R, p: 1, salt: salt.into() }.derive(passphrase)?;
    let mut ciphertext = secret.clone();
    apply_cipher(&derived, &iv, ciphertext.as_mut_slice());
    Ok(json!({
        field: owner,
        "crypto": {
            "cipher": CIPHER,
            "cipherparams": { "iv": hex::encode(iv) },
            "ciphertext": hex::encode(*ciphertext),
            "kdf": "scrypt",
            "kdfparams": { "dklen": 32, "n": n, "p": 1, "r": SCRYPT_R, "salt": hex::encode(salt) },
            "mac": hex::encode(mac_of(&derived, ciphertext.as_slice())),
        },
        "id": random_uuid()?,
        "version": 3,
    }))
}

impl Kdf {
    fn derive(&self, passphrase: &Passphrase) -> Result<Secret> {
        let (passphrase, mut derived) = (passphrase.as_bytes(), Secret::default());
        match *self {
            Self::Scrypt { n, r, p, ref salt } => {
                scrypt::scrypt(passphrase, salt, &scrypt_params(n, r, p)?, derived.as_mut_slice())
                    .map_err(Problem::internal)?;
            }
            Self::Pbkdf2 { ref prf, .. } if prf != "hmac-sha256" => {
                return Err(bad("its PBKDF2 does not use hmac-sha256"));
            }
            Self::Pbkdf2 { c: c @ 1..=MAX_PBKDF2_ROUNDS, ref salt, .. } => {
                pbkdf2::pbkdf2_hmac::<Sha256>(passphrase, salt, c, derived.as_mut_slice());
            }
            Self::Pbkdf2 { c, .. } => {
                return Err(bad(&format!(
                    "{c} PBKDF2 rounds are not from 1 to {MAX_PBKDF2_ROUNDS}"
                )));
            }
        }
        Ok(derived)
    }
}

fn scrypt_params(n: u64, r: u32, p: u32) -> Result<scrypt::Params> {
    let refused = |cause: &str| bad(&format!("scrypt with n = {n}, r = {r} and p = {p} {cause}"));
    let blocks = u128::from(n) * u128::from(r);
    if blocks * 128 > MAX_SCRYPT_BYTES
        || blocks * u128::from(p) > MAX_SCRYPT_WORK
        || u128::from(r) * u128::from(p) > MAX_SCRYPT_LANES
    {
        return Err(refused(&format!(
            "would take too much memory or time: the limits are {} MiB, n × r × p of \
             {MAX_SCRYPT_WORK} and r × p of {MAX_SCRYPT_LANES}",
            MAX_SCRYPT_BYTES >> 20
        )));
    }
    u8::try_from(n.trailing_zeros())
        .ok()
        .filter(|_| n > 1 && n.is_power_of_two())
        .and_then(|log_n| scrypt::Params::new(log_n, r, p, 32).ok())
        .ok_or_else(|| refused("is outside RFC 7914"))
}

fn mac_of(derived: &Secret, ciphertext: &[u8]) -> B256 {
    let mut hasher = Keccak256::new();
    hasher.update(derived.split_at(16).1);
    hasher.update(ciphertext);
    hasher.finalize()
}

fn apply_cipher(derived: &Secret, iv: &[u8; 16], data: &mut [u8]) {
    let key = derived.split_at(16).0;
    ctr::Ctr128BE::<aes::Aes128>::new(key.into(), iv.into()).apply_keystream(data);
}

/// A version 4 UUID, which Foundry insists on.
fn random_uuid() -> Result<String> {
    let mut bytes = random_bytes::<16>()?;
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let groups = [&bytes[..4], &bytes[4..6], &bytes[6..8], &bytes[8..10], &bytes[10..]];
    Ok(groups.map(hex::encode).join("-"))
}

pub(crate) fn bad(cause: &str) -> Problem {
    Problem::input(
        "bad-keystore",
        format!("not a usable Web3 Secret Storage v3 keystore: {cause}"),
        "Give a keystore as Foundry or geth writes it, or import the raw key at the prompt.",
    )
}
