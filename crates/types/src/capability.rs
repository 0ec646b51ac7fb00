//! What a call may do, how risky that is, what is at stake, and what policy makes of it.

use std::{fmt, str::FromStr};

use crate::{
    Problem, Result, serde_as_text,
    text::{quoted, suggest},
};

/// Declares an enum whose variants each have one fixed name.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident, $code:literal, $noun:literal {
        $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)+
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $type {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name in files, flags and JSON.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl FromStr for $type {
            type Err = Problem;

            fn from_str(text: &str) -> Result<Self> {
                let mut all = Self::ALL.iter().copied();
                all.find(|it| it.name().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
                    let hint = suggest(text, Self::ALL.iter().map(|it| it.name()));
                    Problem::input($code, format!("{} is not {}", quoted(text), $noun), hint)
                })
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        serde_as_text!($type);
    };
}

named! {
    /// A class of thing that a call can do.
    Capability, "invalid-permission", "a capability" {
        /// Read chain state.
        ChainRead = "chain:read",
        /// Produce or compile source code.
        CodeGenerate = "code:generate",
        /// Run transactions on a throwaway fork.
        ChainSimulate = "chain:simulate",
        /// Write a file in the project folder.
        LocalWrite = "local:write",
        /// Run a program on this machine.
        LocalExecute = "local:execute",
        /// Build an unsigned transaction.
        TxPrepare = "tx:prepare",
        /// Sign a transaction.
        TxSign = "tx:sign",
        /// Send a transaction.
        ChainWrite = "chain:write",
        /// Change how a node or an L1 is run.
        InfraOperate = "infra:operate",
    }
}

impl Capability {
    /// The least risk that a user of this capability may declare.
    pub const fn risk(self) -> Risk {
        match self {
            Self::ChainRead | Self::CodeGenerate | Self::ChainSimulate => Risk::Low,
            Self::LocalWrite | Self::TxPrepare => Risk::Medium,
            Self::LocalExecute => Risk::High,
            Self::TxSign | Self::ChainWrite | Self::InfraOperate => Risk::Critical,
        }
    }

    /// Whether the capability changes a chain, and so is never granted on mainnet.
    pub const fn changes_chain(self) -> bool {
        matches!(self, Self::TxSign | Self::ChainWrite | Self::InfraOperate)
    }
}

named! {
    /// How much harm a call could do, from least to most.
    Risk, "bad-risk", "a risk level" {
        /// Changes nothing.
        Low = "low",
        /// Changes a file, or prepares a transaction.
        Medium = "medium",
        /// Runs code on this machine.
        High = "high",
        /// Moves funds or authority.
        Critical = "critical",
    }
}

impl Risk {
    /// The risk of the riskiest of `capabilities`.
    pub fn of(capabilities: impl IntoIterator<Item = Capability>) -> Self {
        capabilities.into_iter().map(Capability::risk).max().unwrap_or(Self::Low)
    }
}

named! {
    /// What policy decided, from laxest to strictest.
    Verdict, "bad-verdict", "a verdict" {
        /// Go ahead.
        Allow = "allow",
        /// Go ahead once a person has approved.
        RequireApproval = "require-approval",
        /// Refused. No approval lifts it.
        Deny = "deny",
    }
}

named! {
    /// What is at stake on a chain.
    Environment, "bad-environment", "an environment" {
        /// A development chain.
        Local = "local",
        /// A shared chain whose coins have no value.
        Testnet = "testnet",
        /// A chain with real money.
        Mainnet = "mainnet",
    }
}

/// The sandbox's own chain id, also as a fork, so that nothing from it replays elsewhere.
pub const SANDBOX_CHAIN_ID: u64 = 4_311_331_337;

/// Avalanche's C-Chain, well-known Avalanche L1s, and the largest other EVM chains.
const PRODUCTION_CHAIN_IDS: &[u64] = &[
    43_114, 4337, 43_419, 53_935, 73_772, 432_204, 1, 10, 56, 100, 130, 137, 146, 250, 324, 5000,
    8453, 42_161, 42_220, 59_144, 81_457, 534_352,
];

impl Environment {
    /// The environment of a chain, which follows from its id and never from its name.
    ///
    /// An unknown chain is mainnet until its operator has `declared` otherwise. A declaration can
    /// make a known chain stricter, and is an error where it would make it laxer.
    pub fn of(chain_id: u64, declared: Option<Self>) -> Result<Self> {
        let known = match chain_id {
            43_112 | 31_337 | 1337 | SANDBOX_CHAIN_ID => Self::Local,
            43_113 => Self::Testnet,
            _ if PRODUCTION_CHAIN_IDS.contains(&chain_id) => Self::Mainnet,
            _ => return Ok(declared.unwrap_or(Self::Mainnet)),
        };
        match declared {
            Some(declared) if declared < known => Err(Problem::input(
                "environment-mismatch",
                format!("chain id {chain_id} is a {known} chain and cannot be declared {declared}"),
                "Remove `environment` from this network, or correct its `chain_id`.",
            )),
            _ => Ok(declared.unwrap_or(known)),
        }
    }
}
