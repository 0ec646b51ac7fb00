//! The words for the arguments that tools share.

use avalanche_ai_types::{Capability, Risk};
use avalanche_ai_words::grammar::{Entry, Mood};

use crate::Tool;

/// The arguments that every chain write takes.
const CHAIN_WRITE: &[&str] = &[
    "from <from:party>",
    "out of <from:account>",
    "[but|and] [just|only|as|in] [a|as a] (dry run|dryrun) [only|first|mode] [of] => dry_run=true",
    "(do|make it) a dry run [of] => dry_run=true",
    "[but] (without|dont|do not) broadcast|broadcasting [it] => dry_run=true",
    "[but|and] [just|only] preview|simulate [it] [only|first] => dry_run=true",
    "[but] (without|dont|do not) [actually|really] send|sending|execute|executing|submit|submitting it|anything [yet] => dry_run=true",
    "[but|and] [just|only] export [it|them] [only] => export=true",
    "as [a] <from:multisig> batch|transaction [builder] [file] => export=true",
    "for <from:multisig> [to sign] => export=true",
    "for <from:other> to sign => export=true",
    "(so [that] (i|we) can|i|i will|we will|to) sign [it] [myself|offline|later] [(with|in|on|from) [my|our] [own] (wallet|metamask|ledger|core|rabby)] => export=true",
    "[but] (dont|do not) sign [it] => export=true",
    "for me|us to sign (with|in|on) [my|our] [own] wallet|metamask|ledger|core|rabby => export=true",
    "[and] exported => export=true",
    "as [an|a] (export|unsigned (transaction|tx)|safe batch|safe transaction) => export=true",
    "unsigned => export=true",
    "(for [offline] signing|without signing [it]|for me to sign|for us to sign) => export=true",
    "with [the] idempotency key <idempotency_key:token>",
];
const CHAIN_WRITE_SAYS: &str = "[ from {from}][ with the idempotency key {idempotency_key}]\
    [{export?}, as an export][{dry_run?}, as a dry run]";
/// The range of a scan.
const RANGE_SAYS: &str = "[, from {since}][, until {until}][, from block {from_block}]\
    [, to block {to_block}][, over the last {last_blocks} blocks]";

/// A tool, as the planner's grammar knows it.
pub(crate) fn entry<T: Tool>() -> Entry {
    let capabilities = T::SPEC.capabilities;
    let (mood, shared, shared_says) = match Risk::of(capabilities.iter().copied()) {
        Risk::Low => (Mood::Question, &[][..], RANGE_SAYS),
        _ if capabilities.contains(&Capability::TxPrepare) => {
            (Mood::Order, CHAIN_WRITE, CHAIN_WRITE_SAYS)
        }
        _ => (Mood::Order, &[][..], ""),
    };
    Entry { name: T::SPEC.name, mood, forms: &T::FORMS, shared, shared_says }
}
