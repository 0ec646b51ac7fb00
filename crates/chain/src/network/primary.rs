//! What is fixed about Avalanche's three standard networks.

use alloy_primitives::b256;
use avalanche_ai_types::Id;

/// The identifiers of a Primary Network. Those of a local one depend on its genesis.
#[derive(Debug, PartialEq, Eq)]
pub struct PrimaryNetwork {
    /// The name of the built-in network.
    pub name: &'static str,
    /// What `info.getNetworkID` answers.
    pub network_id: u32,
    /// The C-Chain's EVM chain id.
    pub chain_id: u64,
    /// The prefix of its bech32 addresses.
    pub hrp: &'static str,
    /// The C-Chain's blockchain id.
    pub c_chain: Option<Id>,
    /// The X-Chain's blockchain id.
    pub x_chain: Option<Id>,
    /// The id of AVAX as a P- and X-Chain asset.
    pub avax_asset: Option<Id>,
    pub(super) registry: &'static str,
}

impl PrimaryNetwork {
    /// Local, Fuji and mainnet.
    pub const ALL: &[Self] = &[
        Self {
            name: "local",
            network_id: 12_345,
            chain_id: 43_112,
            hrp: "local",
            c_chain: None,
            x_chain: None,
            avax_asset: None,
            registry: "",
        },
        Self {
            name: "fuji",
            network_id: 5,
            chain_id: 43_113,
            hrp: "fuji",
            c_chain: Some(Id(b256!(
                "7fc93d85c6d62c5b2ac0b519c87010ea5294012d1e407030d6acd0021cac10d5"
            ))),
            x_chain: Some(Id(b256!(
                "ab68eb1ee142a05cfe768c36e11f0b596db5a3c6c77aabe665dad9e638ca94f7"
            ))),
            avax_asset: Some(Id(b256!(
                "3d9bdac0ed1d761330cf680efdeb1a42159eb387d6d2950c96f7d28f61bbe2aa"
            ))),
            registry: include_str!("../../data/fuji.toml"),
        },
        Self {
            name: "mainnet",
            network_id: 1,
            chain_id: 43_114,
            hrp: "avax",
            c_chain: Some(Id(b256!(
                "0427d4b22a2a78bcddd456742caf91b56badbff985ee19aef14573e7343fd652"
            ))),
            x_chain: Some(Id(b256!(
                "ed5f38341e436e5d46e2bb00b45d62ae97d1b050c64bc634ae10626739e35c4b"
            ))),
            avax_asset: Some(Id(b256!(
                "21e67317cbc4be2aeb00677ad6462778a8f52274b9d605df2591b23027a87dff"
            ))),
            registry: include_str!("../../data/mainnet.toml"),
        },
    ];
}
