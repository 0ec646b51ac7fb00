//! The two kinds of private key. Neither can be printed, and both are wiped when dropped.

use alloy_consensus::{SignableTransaction, TxEip1559};
use alloy_eips::eip2718::Encodable2718;
use alloy_primitives::hex;
use avalanche_ai_approval::{Approvable, Approval, Approver};
use avalanche_ai_signer_client::{Signature, SignedTx, Slot};
use avalanche_ai_types::{Address, Digest, Problem, Result, UnsignedTx, random_bytes};
use hmac::{Hmac, Mac};
use serde_json::Value;
use sha2::Sha256;

use crate::{
    Cost, Passphrase,
    keystore::{self, Keystore, Secret},
};

/// An account's secp256k1 key.
pub struct AccountKey {
    // Boxed, so that moving the value leaves no copy of the key behind.
    key: Box<k256::ecdsa::SigningKey>,
    address: Address,
}

impl AccountKey {
    /// A new key.
    pub fn random() -> Result<Self> {
        Self::from_secret(&Secret::new(random_bytes()?))
    }

    /// Reads 64 hex digits, with or without `0x`. An error never repeats them.
    pub fn from_hex(text: &str) -> Result<Self> {
        let mut secret = Secret::default();
        hex::decode_to_slice(text.trim(), secret.as_mut_slice()).map_err(|_| bad_key())?;
        Self::from_secret(&secret)
    }

    /// Opens a Web3 Secret Storage v3 file. `passphrase` is asked only if the file is one.
    pub fn from_keystore<P: std::borrow::Borrow<Passphrase>>(
        file: &[u8],
        passphrase: impl FnOnce() -> Result<P>,
    ) -> Result<(Self, P)> {
        let keystore = Keystore::parse(file)?;
        let passphrase = passphrase()?;
        let key = Self::from_secret(&keystore.open(passphrase.borrow())?)?;
        // The MAC leaves out the IV, so a damaged file can open to some other key.
        match keystore.address.map(|it| it.parse::<Address>()) {
            Some(stated) if stated != Ok(key.address) => {
                Err(keystore::bad("its key is not that of the address that it states"))
            }
            _ => Ok((key, passphrase)),
        }
    }

    fn from_secret(secret: &Secret) -> Result<Self> {
        let key = k256::ecdsa::SigningKey::from_slice(secret.as_slice()).map_err(|_| bad_key())?;
        Ok(Self { address: Address::from_private_key(&key), key: Box::new(key) })
    }

    /// The account.
    pub fn address(&self) -> Address {
        self.address
    }

    fn secret(&self) -> Secret {
        Secret::new(self.key.to_bytes().into())
    }

    pub(crate) fn to_keystore(&self, passphrase: &Passphrase, cost: Cost) -> Result<Value> {
        keystore::seal(&self.secret(), ("address", hex::encode(self.address)), passphrase, cost)
    }

    /// A MAC that only a holder of this key can make. No `purpose` may contain a line feed.
    pub(crate) fn authenticate(&self, purpose: &str, content: Digest) -> Result<Digest> {
        let mac = Hmac::<Sha256>::new_from_slice(self.secret().as_slice());
        let mac = mac.map_err(Problem::internal)?.chain_update(purpose).chain_update("\n");
        Ok(Digest(mac.chain_update(content.0).finalize().into_bytes().into()))
    }

    /// RFC 6979 makes this deterministic: the same transaction and nonce give the same bytes.
    pub(crate) fn sign(&self, unsigned: &UnsignedTx, slot: Slot) -> Result<SignedTx> {
        let Slot { index, nonce } = slot;
        let transaction = TxEip1559 {
            chain_id: unsigned.chain_id,
            nonce,
            gas_limit: unsigned.gas_limit,
            max_fee_per_gas: unsigned.max_fee_per_gas,
            max_priority_fee_per_gas: unsigned.max_priority_fee_per_gas,
            to: unsigned.to.into(),
            value: unsigned.value.0,
            access_list: Default::default(),
            input: unsigned.data.clone(),
        };
        let signature = self.key.sign_prehash_recoverable(transaction.signature_hash().as_slice());
        let signed = transaction.into_signed(signature.map_err(Problem::internal)?.into());
        let signature = Signature { index, nonce, hash: *signed.hash() };
        Ok(SignedTx { signature, raw: signed.encoded_2718().into() })
    }
}

fn bad_key() -> Problem {
    Problem::input(
        "bad-key",
        "that is not a private key",
        "Give 64 hex digits, with or without 0x.",
    )
}

/// An approver's Ed25519 key.
pub struct ApproverSecret {
    name: String,
    key: Box<ed25519_dalek::SigningKey>,
}

impl ApproverSecret {
    pub(crate) fn from_secret(name: &str, secret: &Secret) -> Self {
        Self { name: name.to_owned(), key: Box::new(ed25519_dalek::SigningKey::from_bytes(secret)) }
    }

    /// Whose key it is.
    pub fn approver(&self) -> Approver {
        Approver { name: self.name.clone(), key: self.key.verifying_key().into() }
    }

    /// Approves a request, or a standing approval.
    pub fn approve(&self, subject: &impl Approvable) -> Result<Approval> {
        Approval::sign(&self.key, subject)
    }
}
