//! Where the tokens of an ICTT transfer went. The messenger counts a message as executed once the
//! bridge has taken it, also when the bridge then passes the tokens on or pays a fallback address.

use alloy_sol_types::{SolEvent, SolType, sol, sol_data};
use avalanche_ai_chain::{Log, interfaces::Erc20::Transfer};
use avalanche_ai_types::{Address, AssetId, Result, U256};

use super::messenger::{self, Message, Passage, Sighting};
use crate::basic::amount_in_words;

sol! {
    struct Envelope { uint8 kind; bytes body; }
    struct Call {
        bytes32 sourceChain;
        address sourceBridge;
        address sender;
        address callee;
        uint256 amount;
        bytes payload;
        uint256 gasLimit;
        address fallbackAddress;
    }

    event TokensWithdrawn(address indexed recipient, uint256 amount);
    event CallSucceeded(address indexed callee, uint256 amount);
    event CallFailed(address indexed callee, uint256 amount);
}

/// The kinds of `Envelope` whose execution leaves open where the tokens are.
const CALL: u8 = 2;
const MULTI_HOP_SEND: u8 = 3;
const MULTI_HOP_CALL: u8 = 4;
/// The static part of the shorter of the two multi-hop bodies.
type MultiHop = sol_data::FixedArray<sol_data::Uint<256>, 7>;

/// What a bridge does with a message, besides paying a recipient.
pub(super) enum Order {
    /// It hands the tokens to a contract, and what that does not take goes to this address.
    Call { fallback: Address },
    /// It is the home, and sends the tokens on to another remote.
    MultiHop,
}

impl Order {
    /// None for a plain transfer, and for a message that is not ICTT's.
    pub(super) fn of(message: &Message) -> Option<Self> {
        let Envelope { kind, body } = Envelope::abi_decode_validate(&message.payload).ok()?;
        match kind {
            CALL => Some(Self::Call {
                fallback: Call::abi_decode_validate(&body).ok()?.fallbackAddress,
            }),
            MULTI_HOP_SEND | MULTI_HOP_CALL => {
                MultiHop::abi_decode(&body).ok().map(|_| Self::MultiHop)
            }
            _ => None,
        }
    }
}

/// What came of an [`Order`].
pub(super) enum Fate {
    /// The contract took all the tokens.
    Taken,
    /// The contract's call succeeded, and it left some tokens.
    PartlyTaken(Refund),
    CallFailed(Refund),
    /// The home could not send the tokens on.
    Unroutable(Refund),
    /// The home sent the tokens on in this message.
    Routed(Box<Passage>),
    /// The events of its execution could not be read.
    Unknown,
}

/// Tokens that were paid to a fallback address.
pub(super) struct Refund {
    pub(super) to: Address,
    asset: AssetId,
    units: U256,
}

impl Fate {
    /// Reads the events of the execution at `end` of a message to `bridge`.
    pub(super) async fn read(end: &Sighting, bridge: Address, order: Order) -> Result<Self> {
        let Some(logs) = end.execution_logs().await? else { return Ok(Self::Unknown) };
        let mut rest = logs.iter();
        let fate = match order {
            Order::Call { fallback } => {
                let result = rest.find_map(|log| {
                    let failed = emitted::<CallFailed>(log, bridge).map(|it| Err(it.amount));
                    failed.or_else(|| emitted::<CallSucceeded>(log, bridge).map(|_| Ok(())))
                });
                let paid = token_payment(rest.as_slice(), bridge, fallback);
                result.map(|result| match (result, paid) {
                    (Ok(()), None) => Self::Taken,
                    (Ok(()), Some(paid)) => Self::PartlyTaken(paid),
                    (Err(units), paid) => Self::CallFailed(Refund::or_coin(paid, fallback, units)),
                })
            }
            Order::MultiHop => logs.iter().find_map(|log| {
                let onward = messenger::sent(log).filter(|_| log.address == end.messenger);
                if let Some(onward) = onward.filter(|it| it.message.sender == bridge) {
                    return Some(Self::Routed(onward.into()));
                }
                let TokensWithdrawn { recipient, amount } = emitted(log, bridge)?;
                let paid = token_payment(&logs, bridge, recipient);
                Some(Self::Unroutable(Refund::or_coin(paid, recipient, amount)))
            }),
        };
        Ok(fate.unwrap_or(Self::Unknown))
    }

    pub(super) fn refund(&self) -> Option<&Refund> {
        match self {
            Self::PartlyTaken(it) | Self::CallFailed(it) | Self::Unroutable(it) => Some(it),
            Self::Taken | Self::Routed(_) | Self::Unknown => None,
        }
    }
}

impl Refund {
    /// A bridge for the chain's own coin pays with no event.
    fn or_coin(token_payment: Option<Self>, to: Address, units: U256) -> Self {
        token_payment.unwrap_or(Self { to, asset: AssetId::Native, units })
    }

    /// The amount in words, and as a number with its unit.
    pub(super) async fn amount(&self, end: &Sighting) -> (String, (String, String)) {
        match end.chain.evm().asset(self.asset).await {
            Ok(asset) => (
                amount_in_words(&asset, self.units),
                (asset.whole(self.units).to_string(), asset.symbol),
            ),
            Err(_) => {
                let unit = format!("base units of {}", self.asset);
                (format!("{} {unit}", self.units), (self.units.to_string(), unit))
            }
        }
    }
}

fn emitted<E: SolEvent>(log: &Log, by: Address) -> Option<E> {
    E::decode_raw_log(&log.topics, &log.data).ok().filter(|_| log.address == by)
}

fn token_payment(logs: &[Log], from: Address, to: Address) -> Option<Refund> {
    logs.iter().find_map(|log| {
        let paid =
            emitted::<Transfer>(log, log.address).filter(|it| (it.from, it.to) == (from, to))?;
        Some(Refund { to, asset: AssetId::Token(log.address), units: paid.amount })
    })
}
