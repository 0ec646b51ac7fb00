//! Those who receive value or authority from a write.

use avalanche_ai_types::Address;
use serde::{Deserialize, Serialize};

/// Someone who receives value or authority.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Beneficiary {
    /// Who.
    pub address: Address,
    /// Where the address came from.
    pub origin: Origin,
    /// Its name in the address book or the contract registry.
    pub name: Option<String>,
}

/// Where a beneficiary's address came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The operator's own words, or the arguments of their own call.
    Operator,
    /// A file that the operator named.
    File,
    /// The address book.
    Contact,
    /// One of the operator's accounts.
    Account,
    /// The registry of well-known contracts.
    Registry,
    /// A contract that was deployed from here.
    Deployed,
    /// An earlier payment, or a standing approval, that the operator approved.
    Approved,
    /// An MCP client, and nobody else. It always needs a fresh approval.
    McpClient,
    /// None of these: a tool result, or the model's own idea. It is denied.
    Untrusted,
}

impl Origin {
    /// The origin in words, to follow an address on the approval screen.
    pub const fn describe(self) -> &'static str {
        match self {
            Self::Operator => "given by you",
            Self::File => "from a file that you named",
            Self::Contact => "in your address book",
            Self::Account => "one of your accounts",
            Self::Registry => "a well-known contract",
            Self::Deployed => "a contract that you deployed",
            Self::Approved => "approved by you before",
            Self::McpClient => "given by an MCP client, not by you",
            Self::Untrusted => "never given by you",
        }
    }
}
