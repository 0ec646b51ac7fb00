//! P-Chain transactions.

use avalanche_ai_types::{AvaxAddress, Bytes, Id, NanoAvax, NodeId, Period, Timestamp};
use base64::{Engine, engine::general_purpose::STANDARD};
use futures::future::try_join;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Node, Owner, Result, Shares, found, loose, utxo::checked};
use crate::NodeMethod;

/// Where a P-Chain transaction stands.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(tag = "status")]
pub enum TxStatus {
    /// Accepted, which is final.
    Committed,
    /// Accepted as a proposal, and voted down.
    Aborted,
    /// In the mempool or in a block that is being decided.
    Processing,
    /// Refused by this node a short while ago.
    Dropped {
        /// The node's words.
        #[serde(default)]
        reason: String,
    },
    /// This node has not seen it.
    #[serde(other)]
    Unknown,
}

macro_rules! kinds {
    ($($id:literal $name:ident $does:literal,)+) => {
        /// The type of a P-Chain transaction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TxKind {
            $(#[doc = $does] $name = $id,)+
        }

        impl TxKind {
            fn with_type_id(id: u32) -> Option<Self> {
                match id {
                    $($id => Some(Self::$name),)+
                    _ => None,
                }
            }

            /// Its name in avalanchego.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => concat!(stringify!($name), "Tx"),)+
                }
            }

            /// What it does, to follow "it".
            pub fn purpose(self) -> &'static str {
                match self {
                    $(Self::$name => $does,)+
                }
            }
        }
    };
}

kinds! {
    12 AddValidator "adds a validator",
    13 AddSubnetValidator "adds a validator to a permissioned subnet",
    14 AddDelegator "delegates stake",
    15 CreateChain "creates a blockchain, whose id is the transaction's",
    16 CreateSubnet "creates a subnet, whose id is the transaction's",
    17 Import "imports funds to the P-Chain",
    18 Export "exports funds from the P-Chain",
    19 AdvanceTime "advances the chain's clock",
    20 RewardValidator "ends a stake and decides its reward",
    23 RemoveSubnetValidator "removes a validator from a permissioned subnet",
    24 TransformSubnet "makes a subnet elastic",
    25 AddPermissionlessValidator "adds a validator",
    26 AddPermissionlessDelegator "delegates stake",
    33 TransferSubnetOwnership "gives a subnet a new owner",
    34 Base "transfers funds on the P-Chain",
    35 ConvertSubnetToL1 "converts a subnet to an L1",
    36 RegisterL1Validator "registers an L1 validator",
    37 SetL1ValidatorWeight "changes an L1 validator's weight",
    38 IncreaseL1ValidatorBalance "tops up an L1 validator",
    39 DisableL1Validator "disables an L1 validator and refunds its balance",
    40 AddAutoRenewedValidator "adds a validator that renews itself",
    41 SetAutoRenewedValidatorConfig "changes how a validator renews itself",
    42 RewardAutoRenewedValidator "ends a self-renewing validator's period and decides its reward",
}

/// A P-Chain transaction. Each type fills only some of the fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PlatformTx {
    /// Its type, unless that is newer than this program.
    #[serde(skip)]
    pub kind: Option<TxKind>,
    /// The subnet that it concerns.
    #[serde(rename = "subnetID")]
    pub subnet_id: Option<Id>,
    /// The L1 validator that it concerns.
    #[serde(rename = "validationID")]
    pub validation_id: Option<Id>,
    /// The staking transaction that it concerns.
    #[serde(rename = "txID")]
    pub staking_tx: Option<Id>,
    /// The chain that it imports from.
    pub source_chain: Option<Id>,
    /// The chain that it exports to.
    pub destination_chain: Option<Id>,
    /// Who gets a stake's reward.
    #[serde(alias = "validationRewardsOwner")]
    pub rewards_owner: Option<Owner>,
    /// Who may change how an auto-renewed validator renews.
    pub validator_authority: Option<Owner>,
    /// A new chain's name: untrusted text.
    pub chain_name: Option<String>,
    /// A new chain's virtual machine.
    #[serde(rename = "vmID")]
    pub vm_id: Option<Id>,
    genesis_data: Option<String>,
    validator: Option<Staker>,
    #[serde(rename = "nodeID")]
    node: Option<String>,
    #[serde(alias = "delegationShares", deserialize_with = "loose::optional")]
    shares: Option<u64>,
    #[serde(deserialize_with = "loose::optional")]
    period: Option<u64>,
    #[serde(deserialize_with = "loose::optional")]
    auto_compound_reward_shares: Option<u64>,
    #[serde(deserialize_with = "loose::optional_time")]
    timestamp: Option<Timestamp>,
    balance: Option<NanoAvax>,
    validators: Option<Vec<Funded>>,
    inputs: Transfers,
    imported_inputs: Transfers,
    outputs: Transfers,
    exported_outputs: Transfers,
    stake: Transfers,
}

#[derive(Clone, Debug, Deserialize)]
struct Staker {
    #[serde(rename = "nodeID")]
    node_id: NodeId,
    #[serde(rename = "subnetID")]
    subnet_id: Option<Id>,
    #[serde(default, deserialize_with = "loose::optional_time")]
    end: Option<Timestamp>,
}

#[derive(Clone, Debug, Deserialize)]
struct Funded {
    balance: NanoAvax,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Transfers(#[serde(deserialize_with = "loose::nullable")] Vec<Transfer>);

#[derive(Clone, Debug, Deserialize)]
struct Transfer {
    #[serde(rename = "assetID")]
    asset: Id,
    #[serde(alias = "input")]
    output: Funds,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
enum Funds {
    Plain {
        amount: NanoAvax,
        /// Inputs have none.
        addresses: Option<Vec<String>>,
    },
    Locked {
        #[serde(alias = "input")]
        output: Box<Funds>,
    },
}

impl Funds {
    fn amount(&self) -> NanoAvax {
        match self {
            Self::Plain { amount, .. } => *amount,
            Self::Locked { output } => output.amount(),
        }
    }

    fn owner(&self) -> Owner {
        match self {
            Self::Plain { addresses, .. } => Owner {
                addresses: addresses.iter().flatten().filter_map(|it| it.parse().ok()).collect(),
            },
            Self::Locked { output } => output.owner(),
        }
    }
}

impl Transfers {
    fn of(&self, avax: Id) -> NanoAvax {
        self.0.iter().filter(|it| it.asset == avax).map(|it| it.output.amount()).sum()
    }
}

impl PlatformTx {
    /// The node that it concerns.
    pub fn node_id(&self) -> Option<NodeId> {
        // Newer types write it in hex.
        let hex = |text: &str| Some(NodeId(text.parse::<Bytes>().ok()?.as_ref().try_into().ok()?));
        let own = self.node.as_deref().and_then(|text| text.parse().ok().or_else(|| hex(text)));
        self.validator.as_ref().map(|it| it.node_id).or(own)
    }

    /// When its stake ends, or the period that it settles.
    pub fn end(&self) -> Option<Timestamp> {
        self.validator.as_ref().map_or(self.timestamp, |it| it.end)
    }

    /// The length of an auto-renewed validator's periods. With 0 it stops.
    pub fn period(&self) -> Option<Period> {
        self.period.map(Period::from_seconds)
    }

    /// How much of each reward an auto-renewed validator stakes again.
    pub fn restaked_share(&self) -> Option<Shares> {
        Shares::new(self.auto_compound_reward_shares?)
    }

    /// A new validator's delegation fee.
    pub fn delegation_fee(&self) -> Option<Shares> {
        Shares::new(self.shares?)
    }

    /// A new chain's genesis, if it is JSON.
    pub fn genesis(&self) -> Option<Value> {
        serde_json::from_slice(&STANDARD.decode(self.genesis_data.as_ref()?).ok()?).ok()
    }

    /// The AVAX that it stakes. `avax` is that asset's id.
    pub fn staked(&self, avax: Id) -> NanoAvax {
        self.stake.of(avax)
    }

    /// The part of that which returns to one of `keys`, counted as `platform.getStake` does.
    pub fn staked_by(&self, avax: Id, keys: &[AvaxAddress]) -> NanoAvax {
        let own = self.stake.0.iter().filter(|it| it.output.owner().includes_any(keys));
        own.filter(|it| it.asset == avax).map(|it| it.output.amount()).sum()
    }

    /// The AVAX that it imports.
    pub fn imported(&self, avax: Id) -> NanoAvax {
        self.imported_inputs.of(avax)
    }

    /// The AVAX that it exports.
    pub fn exported(&self, avax: Id) -> NanoAvax {
        self.exported_outputs.of(avax)
    }

    /// The AVAX that it leaves on the P-Chain, change included.
    pub fn paid_out(&self, avax: Id) -> NanoAvax {
        self.outputs.of(avax)
    }

    /// The AVAX that it adds to L1 validators' balances.
    pub fn funded(&self) -> NanoAvax {
        self.validators.iter().flatten().map(|it| it.balance).chain(self.balance).sum()
    }

    /// The AVAX that it burns: what goes in and does not come out.
    pub fn fee(&self, avax: Id) -> NanoAvax {
        let taken: NanoAvax = [self.inputs.of(avax), self.imported(avax)].into_iter().sum();
        let given = [self.paid_out(avax), self.staked(avax), self.exported(avax), self.funded()];
        taken.less(given.into_iter().sum())
    }
}

impl Node {
    /// Where the P-Chain transaction `id` stands.
    pub async fn platform_tx_status(&self, id: Id) -> Result<TxStatus> {
        self.call(NodeMethod::PlatformGetTxStatus, json!({"txID": id})).await
    }

    /// The P-Chain transaction `id`, once it is accepted.
    pub async fn platform_tx(&self, id: Id) -> Result<Option<PlatformTx>> {
        // The JSON form has the fields, and only the bytes have the type.
        let params = json!({"txID": id, "encoding": "hex"});
        let bytes = self.call::<Reply<Value>>(NodeMethod::PlatformGetTx, params);
        let both = found(try_join(self.platform_tx_fields(id), bytes).await)?;
        Ok(both.map(|(tx, bytes)| PlatformTx { kind: kind(&bytes.tx), ..tx }))
    }

    /// The same without its `kind`, which saves a request. Fails if there is no such transaction.
    pub async fn platform_tx_fields(&self, id: Id) -> Result<PlatformTx> {
        #[derive(Deserialize)]
        struct Signed {
            #[serde(rename = "unsignedTx")]
            unsigned: PlatformTx,
        }
        let params = json!({"txID": id, "encoding": "json"});
        let tx = self.call::<Reply<Signed>>(NodeMethod::PlatformGetTx, params).await?.tx.unsigned;
        let subnet_id = tx.subnet_id.or(tx.validator.as_ref().and_then(|it| it.subnet_id));
        Ok(PlatformTx { subnet_id, ..tx })
    }
}

#[derive(Deserialize)]
struct Reply<T> {
    tx: T,
}

fn kind(hex: &Value) -> Option<TxKind> {
    let bytes: Bytes = hex.as_str()?.parse().ok()?;
    let type_id = checked(&bytes)?.strip_prefix(&[0, 0])?.first_chunk()?;
    TxKind::with_type_id(u32::from_be_bytes(*type_id))
}
