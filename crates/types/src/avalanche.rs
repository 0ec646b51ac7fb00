//! Avalanche's own identifiers: cb58 ids, NodeIDs and bech32 addresses.

use std::{fmt, str::FromStr};

use bech32::{Bech32, Hrp, primitives::decode::CheckedHrpstring};

use crate::{B256, IdKind, Problem, Result, serde_as_text, text::quoted};

/// A 32-byte id of a subnet, blockchain, asset, transaction or validation.
///
/// Displays in cb58. Reads cb58, and also the `0x` hex form that contracts use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub B256);

impl Id {
    /// The id of the P-Chain and of the Primary Network.
    pub const ZERO: Self = Self(B256::ZERO);
}

impl FromStr for Id {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let (wanted, hex) = ("a 32-byte id", text.strip_prefix("0x").or(text.strip_prefix("0X")));
        match (IdKind::of(text), hex) {
            (Some(IdKind::Cb58) | None, None) => decode_cb58(text, wanted).map(B256::new).map(Self),
            // `eth_chainId` answers in hex.
            (None, Some(digits)) if u64::from_str_radix(digits, 16).is_ok() => {
                Err(IdKind::Number.instead_of(wanted, text))
            }
            (Some(IdKind::Hash) | None, _) => crate::parse_hash(text).map(Self),
            (Some(other), _) => Err(other.instead_of(wanted, text)),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&bs58::encode(self.0).as_cb58(None).into_string())
    }
}

serde_as_text!(Id);

pub(crate) const NODE_PREFIX: &str = "NodeID-";

/// The identity of a node, written `NodeID-` and cb58.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub [u8; 20]);

impl FromStr for NodeId {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let body = match text.split_at_checked(NODE_PREFIX.len()) {
            Some((prefix, body)) if prefix.eq_ignore_ascii_case(NODE_PREFIX) => body,
            _ => text,
        };
        let decoded = decode_cb58(body, "a NodeID").map(Self);
        decoded.map_err(|problem| IdKind::NodeId.explain("a NodeID", text, problem))
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{NODE_PREFIX}{}", bs58::encode(self.0).as_cb58(None).into_string()))
    }
}

serde_as_text!(NodeId);

/// Base58 decoding is quadratic, and no id comes near this length.
const LONGEST_CB58: usize = 64;
const CHECKSUM_BYTES: usize = 4;

/// The bytes of a cb58 text whose checksum is right.
pub(crate) fn from_cb58(text: &str) -> Option<Vec<u8>> {
    let text = Some(text).filter(|text| text.len() <= LONGEST_CB58)?;
    bs58::decode(text).as_cb58(None).into_vec().ok()
}

fn decode_cb58<const N: usize>(text: &str, what: &str) -> Result<[u8; N]> {
    from_cb58(text).and_then(|bytes| bytes.try_into().ok()).ok_or_else(|| {
        // Only a text of the right length can be a mistyped id, so only that blames the checksum.
        let unchecked = (text.len() <= LONGEST_CB58).then(|| bs58::decode(text).into_vec());
        let (code, cause) = match unchecked.map(|bytes| bytes.map(|it| it.len())) {
            Some(Err(_)) => ("bad-id", "it is not cb58"),
            Some(Ok(length)) if length == N + CHECKSUM_BYTES => ("bad-checksum", "bad checksum"),
            Some(Ok(length)) if length < N + CHECKSUM_BYTES => ("bad-id", "it is too short"),
            _ => ("bad-id", "it is too long"),
        };
        let message = format!("{} is not {what}: {cause}", quoted(text));
        Problem::input(code, message, "Copy it again from its source.")
    })
}

/// A chain of the Primary Network.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub enum Chain {
    /// The contract chain.
    C,
    /// The platform chain.
    P,
    /// The exchange chain.
    X,
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A bech32 address such as `P-avax1…`. One key has the same bytes on all three chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AvaxAddress {
    /// The chain in its prefix. An address typed without one is taken as a P-Chain address.
    pub chain: Chain,
    hrp: Hrp,
    /// The hash of the public key.
    pub bytes: [u8; 20],
}

impl AvaxAddress {
    /// The address of `bytes` on the network whose bech32 prefix is `hrp`.
    pub fn new(chain: Chain, hrp: &str, bytes: [u8; 20]) -> Result<Self> {
        let hrp = Hrp::parse(&hrp.to_ascii_lowercase()).map_err(|_| {
            let message = format!("{} is not a bech32 prefix", quoted(hrp));
            Problem::input("bad-address", message, "Use avax, fuji, local or custom.")
        })?;
        Ok(Self { chain, hrp, bytes })
    }

    /// The network's prefix: `avax`, `fuji`, `local` or `custom`.
    pub fn hrp(&self) -> &str {
        self.hrp.as_str()
    }

    /// The same key's address on another chain.
    #[must_use]
    pub fn on(self, chain: Chain) -> Self {
        Self { chain, ..self }
    }
}

impl FromStr for AvaxAddress {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        read_bech32(text).map_err(|problem| match IdKind::of(text) {
            Some(IdKind::EvmAddress) => Problem::input(
                "wrong-address-kind",
                "a P- or X-Chain address cannot be derived from a 0x address alone",
                "Please give the P- or X-Chain address, which your wallet shows beside it.",
            ),
            Some(other) => other.instead_of("a P- or X-Chain address", text),
            None => problem,
        })
    }
}

pub(crate) fn read_bech32(text: &str) -> Result<AvaxAddress> {
    let refuse = |code, cause: &str| {
        let message = format!("{} is not a P- or X-Chain address: {cause}", quoted(text));
        Problem::input(code, message, "Copy it again. It looks like P-avax1… or X-fuji1….")
    };
    let (chain, body) = match text.split_once('-') {
        None => (Chain::P, text),
        Some(("P" | "p", body)) => (Chain::P, body),
        Some(("X" | "x", body)) => (Chain::X, body),
        Some(("C" | "c", body)) => (Chain::C, body),
        Some(_) => return Err(refuse("bad-address", "it does not start with P-, X- or C-")),
    };
    let decoded = CheckedHrpstring::new::<Bech32>(body).map_err(|error| match error {
        bech32::primitives::decode::CheckedHrpstringError::Checksum(_) => {
            refuse("bad-checksum", "bad checksum")
        }
        _ => refuse("bad-address", "it is not bech32"),
    })?;
    let bytes: Vec<u8> = decoded.byte_iter().collect();
    let bytes = bytes.try_into().map_err(|_| refuse("bad-address", "it is not 20 bytes"))?;
    AvaxAddress::new(chain, decoded.hrp().as_str(), bytes)
}

impl fmt::Display for AvaxAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-", self.chain)?;
        bech32::encode_lower_to_fmt::<Bech32, _>(f, self.hrp, &self.bytes).map_err(|_| fmt::Error)
    }
}

serde_as_text!(AvaxAddress);
