//! Telling the kinds of identifier apart by their spelling, to say which one was given by mistake.

use std::fmt;

use crate::{
    Problem,
    avalanche::{NODE_PREFIX, from_cb58, read_bech32},
    text::quoted,
};

/// What a well-formed identifier is, as far as its spelling shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdKind {
    /// A whole number, which among ids is most likely an EVM chain id.
    Number,
    /// 20 bytes of hex.
    EvmAddress,
    /// 32 bytes of hex.
    Hash,
    /// 32 bytes of cb58.
    Cb58,
    /// 20 bytes of cb58, with or without `NodeID-`.
    NodeId,
    /// A bech32 address.
    AvaxAddress,
    /// A task's id.
    Task,
    /// An approval's id.
    Approval,
    /// A conversation's id.
    Conversation,
}

impl IdKind {
    /// The kind of `text`. A mistyped identifier has none.
    pub fn of(text: &str) -> Option<Self> {
        let text = text.trim();
        let lower = text.to_ascii_lowercase();
        let hex_length = |prefix: &str| {
            let digits = lower.strip_prefix(prefix)?;
            digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(digits.len())
        };
        let own = [Self::Task, Self::Approval, Self::Conversation];
        match hex_length("0x").or_else(|| hex_length("")) {
            Some(40) => Some(Self::EvmAddress),
            Some(64) => Some(Self::Hash),
            _ if lower.trim_start_matches("eip155:").parse::<u64>().is_ok() => Some(Self::Number),
            _ if read_bech32(text).is_ok() => Some(Self::AvaxAddress),
            _ => match from_cb58(text.trim_start_matches(NODE_PREFIX)).map(|it| it.len()) {
                Some(20) => Some(Self::NodeId),
                Some(32) => Some(Self::Cb58),
                _ => own.into_iter().find(|kind| hex_length(kind.prefix()) == Some(16)),
            },
        }
    }

    /// The error for `text`, which is of this kind where `wanted` is needed.
    pub fn instead_of(self, wanted: &str, text: &str) -> Problem {
        let message = format!("{} is not {wanted}: it is {self}", quoted(text.trim()));
        Problem::input("wrong-id-kind", message, format!("Give {wanted}. {}", self.usage()))
    }

    /// Why `text` could not be read as this kind, called `wanted`: the kind that it is, if it is
    /// another, and otherwise the parser's own `problem`.
    pub fn explain(self, wanted: &str, text: &str, problem: Problem) -> Problem {
        let other = Self::of(text).filter(|found| *found != self);
        other.map_or(problem, |found| found.instead_of(wanted, text))
    }

    /// What the runtime's own ids start with.
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Self::Task => "task-",
            Self::Approval => "approval-",
            Self::Conversation => "chat-",
            _ => "",
        }
    }

    /// Where an identifier of this kind belongs.
    fn usage(self) -> &'static str {
        match self {
            Self::Number => "A chain id can be given as the `network`, once that is set up.",
            Self::EvmAddress => "contract_inspect says what is at an address.",
            Self::Hash => "tx_get or block_get looks up a hash.",
            Self::Cb58 => "pchain_tx_get says what such an id names, and id_convert gives its hex.",
            Self::NodeId => "validator_get describes a node's validation.",
            Self::AvaxAddress => "portfolio and stake_get take such an address.",
            Self::Task => "`avalanche-ai tasks show` takes a task's id.",
            Self::Approval => "`avalanche-ai approvals show` takes an approval's id.",
            Self::Conversation => "`avalanche-ai chat --list` lists the conversations.",
        }
    }
}

impl fmt::Display for IdKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "a number, such as an EVM chain id",
            Self::EvmAddress => "an EVM address",
            Self::Hash => "32 bytes of hex, such as an EVM transaction hash",
            Self::Cb58 => "a cb58 id, of a subnet, blockchain, validation, asset or transaction",
            Self::NodeId => "a NodeID",
            Self::AvaxAddress => "a P- or X-Chain address",
            Self::Task => "a task's id",
            Self::Approval => "an approval's id",
            Self::Conversation => "a conversation's id",
        })
    }
}
