//! The ids that the runtime gives out.

use std::{fmt, str::FromStr};

use alloy_primitives::hex;

use crate::{IdKind, Problem, Result, serde_as_text, text::quoted};

/// Bytes from the operating system's secure generator.
pub fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| {
        let message = format!("the system's random generator failed: {error}");
        Problem::failed("no-randomness", message, "Check that this process may use it.")
    })?;
    Ok(bytes)
}

/// Declares an id of 8 random bytes. The prefix tells a reader, and the parser, what it names.
macro_rules! random_id {
    ($(#[$doc:meta])* $type:ident, $kind:expr, $hint:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type([u8; 8]);

        impl $type {
            /// A new id.
            pub fn random() -> Result<Self> {
                random_bytes().map(Self)
            }
        }

        impl FromStr for $type {
            type Err = Problem;

            fn from_str(text: &str) -> Result<Self> {
                let digits = text.trim().strip_prefix($kind.prefix());
                digits.and_then(|it| hex::decode_to_array(it).ok()).map(Self).ok_or_else(|| {
                    let message =
                        format!("{} is not {} and 16 hex digits", quoted(text), $kind.prefix());
                    $kind.explain(&$kind.to_string(), text, Problem::input("bad-id", message, $hint))
                })
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{}{}", $kind.prefix(), hex::encode(self.0)))
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        serde_as_text!($type);
    };
}

random_id! {
    /// Names a task, and the receipt that ends it.
    TaskId, IdKind::Task, "`avalanche-ai tasks list` shows the ids."
}

impl TaskId {
    /// The id that the first bytes of `digest` spell, for records that are found by a name.
    pub fn from_digest(crate::Digest([a, b, c, d, e, f, g, h, ..]): crate::Digest) -> Self {
        Self([a, b, c, d, e, f, g, h])
    }
}

random_id! {
    /// Names a request for approval, or a standing approval.
    ApprovalId, IdKind::Approval, "`avalanche-ai approvals list` shows the ids."
}

random_id! {
    /// Names a conversation.
    ConversationId, IdKind::Conversation, "`avalanche-ai chat --list` shows the ids."
}
