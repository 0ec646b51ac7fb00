//! Transactions that are mined with status 1 although what they were sent to do failed.
//!
//! A Safe, an ERC-4337 entry point and their kin catch the failure of the call that they carry, and
//! say so in an event. Multicall3 and a token that returns `false` leave no event, so those take a
//! replay, and without one are judged by the `Transfer` events that are missing.

use std::fmt;

use alloy_primitives::Log;
use alloy_sol_types::{SolCall, SolEvent, sol};
use avalanche_ai_chain::{
    Evm, Receipt, Transaction,
    interfaces::{Erc20, Safe},
};
use avalanche_ai_simulate::{Frame, FrameKind, Outcome, Status, logs_of, replay};
use avalanche_ai_types::{Address, B256, Fact, Result, Transfer, U256, text::count};

/// The most failures that a summary spells out. The facts hold all of them.
const MAX_SENTENCES: usize = 5;

sol! {
    interface EntryPoint {
        event UserOperationEvent(bytes32 indexed hash, address indexed account, address indexed paymaster, uint256 nonce, bool success, uint256 cost, uint256 gas);
    }

    interface Forwarder {
        event ExecutedForwardRequest(address indexed signer, uint256 nonce, bool success);
    }

    interface TokenTransferrer {
        event CallFailed(address indexed recipient, uint256 amount);
    }

    interface Market {
        event Failure(uint256 code, uint256 info, uint256 detail);
    }

    interface Multicall3 {
        function tryAggregate(bool requireSuccess, (address, bytes)[] calls);
        function tryBlockAndAggregate(bool requireSuccess, (address, bytes)[] calls);
        function aggregate3((address, bool, bytes)[] calls);
        function aggregate3Value((address, bool, uint256, bytes)[] calls);
    }
}

/// Teleporter's `MessageExecutionFailed`.
const MESSAGE_FAILED: B256 =
    alloy_primitives::b256!("4619adc1017b82e02eaefac01a43d50d6d8de4460774bc370c3ff0210d40c985");

/// The functions of Multicall3 that can go on after a call has failed.
const TOLERANT: [[u8; 4]; 4] = [
    Multicall3::tryAggregateCall::SELECTOR,
    Multicall3::tryBlockAndAggregateCall::SELECTOR,
    Multicall3::aggregate3Call::SELECTOR,
    Multicall3::aggregate3ValueCall::SELECTOR,
];

/// What failed inside a transaction that did not fail itself.
#[derive(Debug, Default)]
pub(crate) struct Carried {
    failures: Vec<Failure>,
    /// What may have failed, where no replay could be had.
    doubts: Vec<String>,
    /// The contract that was called, if it may have kept coins that a failed call was to pass on.
    keeper: Option<Address>,
}

/// One failure, and the contract that let the transaction go on.
#[derive(Debug, PartialEq)]
struct Failure {
    contract: Address,
    kind: Kind,
}

#[derive(Debug, PartialEq)]
enum Kind {
    SafeTransaction { refund: U256 },
    SafeModule { module: Address },
    UserOperation { hash: B256, account: Address },
    ForwardedRequest { signer: Address },
    Message { id: B256 },
    BridgedCall { recipient: Address },
    MarketError { code: U256 },
    BatchedCall { target: Address },
    ReturnedFalse { function: &'static str, to: Address },
    NoTransfer { to: Address },
}

impl Carried {
    /// What a mined transaction carried. It is replayed only if its calldata gives cause.
    pub(crate) async fn find(evm: &Evm, tx: &Transaction, receipt: &Receipt) -> Result<Self> {
        let may_hide_a_failure = receipt.succeeded
            && tx.to.is_some()
            && (tolerates_failure(&tx.input)
                || tx.input.starts_with(&Erc20::approveCall::SELECTOR) && receipt.logs.is_empty()
                || !unreported(&tx.input, &logs_of(receipt)).is_empty());
        let replay = if may_hide_a_failure { replay(evm, receipt).await.ok() } else { None };
        let replay = replay.filter(|it| it.faithful);
        Self::of(evm, tx, receipt, replay.as_ref().and_then(|it| it.simulation.outcomes.first()))
            .await
    }

    /// As [`Self::find`], for a caller that has a faithful replay or knows that there is none.
    pub(crate) async fn of(
        evm: &Evm,
        tx: &Transaction,
        receipt: &Receipt,
        replayed: Option<&Outcome>,
    ) -> Result<Self> {
        let logs = logs_of(receipt);
        let mut carried = replayed.map_or_else(|| Self::in_events(&logs), Self::in_outcome);
        let is_seen_whole = replayed.is_some_and(|it| it.frames_omitted == 0);
        let Some(target) = tx.to.filter(|_| receipt.succeeded && !is_seen_whole) else {
            return Ok(carried);
        };
        for (offset, to) in unreported(&tx.input, &logs) {
            // Deeper in the calldata, a transfer may only be proposed or scheduled for later.
            if offset == 0 && is_token_or_nothing(evm, target).await? {
                carried.failures.push(Failure { contract: target, kind: Kind::NoTransfer { to } });
            } else {
                carried.doubts.push(format!(
                    "Its calldata holds a token transfer to {to}, and no event reports one."
                ));
            }
        }
        if tolerates_failure(&tx.input) {
            let doubt = "It uses Multicall3 in a way that can pass over failed calls in silence.";
            carried.doubts.push(doubt.to_owned());
            carried.keeper = Some(target);
        }
        Ok(carried)
    }

    /// What a simulation or a replay shows.
    pub(crate) fn in_outcome(outcome: &Outcome) -> Self {
        if !outcome.succeeded() {
            return Self::default();
        }
        let mut carried = Self::in_events(&outcome.logs);
        // The calls that enclose the one in hand, outermost first.
        let mut callers: Vec<&Frame> = Vec::new();
        for frame in &outcome.trace {
            callers.truncate(frame.depth);
            if callers.iter().all(|it| it.status == Status::Success) {
                carried.failures.extend(Failure::in_frame(frame, callers.last().copied()));
            }
            callers.push(frame);
        }
        carried
    }

    fn in_events(logs: &[Log]) -> Self {
        Self { failures: logs.iter().filter_map(Failure::in_event).collect(), ..Self::default() }
    }

    pub(crate) fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    /// The word that takes the place of "succeeded", if that would mislead.
    pub(crate) fn status(&self) -> Option<&'static str> {
        if self.has_failed() {
            Some("inner-failed")
        } else {
            (!self.doubts.is_empty()).then_some("inner-unknown")
        }
    }

    /// A mined transaction's status, and the same as the verb of a sentence.
    pub(crate) fn ending(&self, receipt: &Receipt) -> (&'static str, &'static str) {
        match self.status() {
            Some(status) => (status, "was mined"),
            None if receipt.succeeded => ("succeeded", "succeeded"),
            None => ("reverted", "reverted"),
        }
    }

    /// Whether a transfer is only what a failed call cost, or coins that its wrapper may have kept.
    pub(crate) fn is_overhead(&self, transfer: &Transfer) -> bool {
        self.keeper == Some(transfer.to)
            || self.failures.iter().any(|&Failure { contract, ref kind }| match kind {
                Kind::SafeTransaction { refund } => {
                    transfer.from == contract && transfer.amount == *refund
                }
                Kind::UserOperation { .. } => [transfer.from, transfer.to].contains(&contract),
                Kind::BatchedCall { .. } | Kind::ForwardedRequest { .. } => transfer.to == contract,
                _ => false,
            })
    }

    /// What went wrong or is in doubt. Nothing, if all is well.
    pub(crate) fn sentences(&self) -> Vec<String> {
        let headline = match self.failures.len() {
            0 if self.doubts.is_empty() => return Vec::new(),
            0 => "Whether what it carried worked is unknown, since it could not be replayed in \
                  full. That may need an archive node."
                .to_owned(),
            number => format!("But {} that it carried failed.", count(number, "call")),
        };
        let details = self.details().map(|(_, detail)| detail);
        let unsaid = (self.failures.len() + self.doubts.len()).saturating_sub(MAX_SENTENCES);
        let rest = (unsaid > 0).then(|| format!("The facts list {unsaid} more."));
        [headline].into_iter().chain(details.take(MAX_SENTENCES)).chain(rest).collect()
    }

    pub(crate) fn facts(&self, subject: impl fmt::Display) -> Vec<Fact> {
        self.details().map(|(name, detail)| Fact::new(&subject, name, detail)).collect()
    }

    fn details(&self) -> impl Iterator<Item = (&'static str, String)> {
        let failures = self.failures.iter().map(|it| ("inner_failure", it.to_string()));
        failures.chain(self.doubts.iter().map(|it| ("inner_doubt", it.clone())))
    }
}

impl Failure {
    /// Any contract can emit these, so each is told as the word of the one that did.
    fn in_event(log: &Log) -> Option<Self> {
        fn read<E: SolEvent>(log: &Log) -> Option<E> {
            E::decode_log_data(&log.data).ok()
        }
        let kind = match *log.topics().first()? {
            // The hash is indexed only from Safe 1.4.0 on. In both layouts the refund comes last.
            Safe::ExecutionFailure::SIGNATURE_HASH => Kind::SafeTransaction {
                refund: U256::from_be_bytes(*log.data.data.last_chunk::<32>()?),
            },
            Safe::ExecutionFromModuleFailure::SIGNATURE_HASH => {
                Kind::SafeModule { module: read::<Safe::ExecutionFromModuleFailure>(log)?.module }
            }
            EntryPoint::UserOperationEvent::SIGNATURE_HASH => {
                let failed =
                    read::<EntryPoint::UserOperationEvent>(log).filter(|it| !it.success)?;
                Kind::UserOperation { hash: failed.hash, account: failed.account }
            }
            Forwarder::ExecutedForwardRequest::SIGNATURE_HASH => {
                let request = read::<Forwarder::ExecutedForwardRequest>(log);
                Kind::ForwardedRequest { signer: request.filter(|it| !it.success)?.signer }
            }
            MESSAGE_FAILED => Kind::Message { id: *log.topics().get(1)? },
            TokenTransferrer::CallFailed::SIGNATURE_HASH => Kind::BridgedCall {
                recipient: read::<TokenTransferrer::CallFailed>(log)?.recipient,
            },
            Market::Failure::SIGNATURE_HASH => {
                Kind::MarketError { code: read::<Market::Failure>(log)?.code }
            }
            _ => return None,
        };
        Some(Self { contract: log.address, kind })
    }

    fn in_frame(frame: &Frame, caller: Option<&Frame>) -> Option<Self> {
        if frame.status != Status::Success {
            let is_batched = TOLERANT.contains(caller?.input.first_chunk()?);
            let kind = Kind::BatchedCall { target: frame.to };
            return is_batched.then_some(Self { contract: frame.from, kind });
        }
        // A proxy's delegate call would be the same failure again.
        let call = TokenCall::read(&frame.input).filter(|_| frame.kind == FrameKind::Call)?;
        let kind = if frame.output[..] == [0; 32] {
            Kind::ReturnedFalse { function: call.function, to: call.to }
        } else if frame.gas_used == 0 && call.moves_tokens {
            // No code ran, so there is no token at that address.
            Kind::NoTransfer { to: call.to }
        } else {
            return None;
        };
        Some(Self { contract: frame.to, kind })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let contract = self.contract;
        match &self.kind {
            Kind::SafeTransaction { refund } => {
                let refund = if refund.is_zero() { "" } else { " but a refund for gas" };
                write!(
                    f,
                    "The Safe {contract} reports ExecutionFailure: its transaction failed, paid \
                     nothing{refund}, and used up its nonce."
                )
            }
            Kind::SafeModule { module } => write!(
                f,
                "The Safe {contract} reports that the call of its module {module} failed, and paid \
                 nothing."
            ),
            Kind::UserOperation { hash, account } => write!(
                f,
                "The entry point {contract} reports that the user operation {hash} of {account} \
                 failed, and paid nothing but its gas."
            ),
            Kind::ForwardedRequest { signer } => {
                write!(f, "The forwarder {contract} reports that the request of {signer} failed.")
            }
            Kind::Message { id } => write!(
                f,
                "The messenger {contract} reports that the ICM message {id} was delivered, and its \
                 execution failed. Do not send it again: icm_message_status gives the retry."
            ),
            Kind::BridgedCall { recipient } => write!(
                f,
                "The bridge {contract} reports that its call of {recipient} failed, so the tokens \
                 went to the fallback recipient."
            ),
            Kind::MarketError { code } => write!(
                f,
                "The lending market {contract} reports a failure with the error code {code}."
            ),
            Kind::BatchedCall { target } => {
                write!(f, "The multicall {contract} went on after its call of {target} failed.")
            }
            Kind::ReturnedFalse { function, to } => {
                write!(f, "The token {contract} returned false from {function} for {to}.")
            }
            Kind::NoTransfer { to } => {
                write!(
                    f,
                    "{contract} was asked to transfer tokens to {to}, and reports no transfer."
                )
            }
        }
    }
}

/// A call of one of the ERC-20 functions that may answer `false`.
struct TokenCall {
    function: &'static str,
    /// The recipient or the spender.
    to: Address,
    moves_tokens: bool,
}

impl TokenCall {
    /// The call with which `data` starts.
    fn read(data: &[u8]) -> Option<Self> {
        let (function, to, moved) = match *data.first_chunk()? {
            Erc20::transferCall::SELECTOR => {
                let call = Erc20::transferCall::abi_decode_validate(data).ok()?;
                ("transfer", call.to, call.amount)
            }
            Erc20::transferFromCall::SELECTOR => {
                let call = Erc20::transferFromCall::abi_decode_validate(data).ok()?;
                ("transferFrom", call.to, call.amount)
            }
            Erc20::approveCall::SELECTOR => {
                ("approve", Erc20::approveCall::abi_decode_validate(data).ok()?.spender, U256::ZERO)
            }
            _ => return None,
        };
        Some(Self { function, to, moves_tokens: !moved.is_zero() })
    }
}

/// Every wrapper holds the calls that it carries byte for byte, so a search finds them all.
fn tolerates_failure(input: &[u8]) -> bool {
    input.windows(4).any(|bytes| TOLERANT.iter().any(|selector| selector == bytes))
}

/// The recipient of each token transfer in `input` that no event answers, with its place there.
fn unreported(input: &[u8], logs: &[Log]) -> Vec<(usize, Address)> {
    let transfers = logs
        .iter()
        .map(|log| log.topics())
        .filter(|it| it.first() == Some(&Erc20::Transfer::SIGNATURE_HASH));
    let mut paid: Vec<&B256> = transfers.filter_map(|topics| topics.get(2)).collect();
    let calls = (0..input.len()).filter_map(|at| Some((at, TokenCall::read(input.get(at..)?)?)));
    let mut is_reported = |to: Address| {
        paid.iter().position(|it| **it == to.into_word()).map(|at| paid.swap_remove(at)).is_some()
    };
    calls
        .filter(|(_, call)| call.moves_tokens && !is_reported(call.to))
        .map(|(at, call)| (at, call.to))
        .collect()
}

/// Another kind of contract may have a `transfer` that emits nothing.
async fn is_token_or_nothing(evm: &Evm, address: Address) -> Result<bool> {
    let (code, token) = futures::try_join!(evm.code(address), evm.try_token(address))?;
    Ok(code.is_empty() || token.is_some())
}

#[cfg(test)]
mod tests {
    use alloy_primitives::Bytes;
    use proptest::{collection::vec, prelude::any, proptest};

    use super::*;

    const PAYEE: Address = Address::repeat_byte(7);

    #[test]
    fn the_failure_of_a_safe_is_read_in_the_layouts_of_old_and_new_versions() {
        let (topic, hash, refund) = (Safe::ExecutionFailure::SIGNATURE_HASH, B256::ZERO, U256::ONE);
        let word = B256::from(refund);
        for (topics, data) in [(vec![topic], vec![hash, word]), (vec![topic, hash], vec![word])] {
            let log = Log::new_unchecked(
                PAYEE,
                topics,
                Bytes::from_iter(data.iter().flat_map(|it| it.0)),
            );
            let kind = Kind::SafeTransaction { refund };
            assert_eq!(Failure::in_event(&log), Some(Failure { contract: PAYEE, kind }));
        }
    }

    proptest! {
        #[test]
        fn each_event_answers_one_transfer_wherever_it_is_in_the_calldata(
            padding in vec(vec(any::<u8>(), 0..40), 0..5),
            events in 0..5_usize,
        ) {
            let call = Erc20::transferCall { to: PAYEE, amount: U256::ONE }.abi_encode();
            let input: Vec<u8> = padding.iter().flat_map(|it| [&it[..], &call].concat()).collect();
            let topics = vec![Erc20::Transfer::SIGNATURE_HASH, B256::ZERO, PAYEE.into_word()];
            let logs = vec![Log::new_unchecked(Address::ZERO, topics, Bytes::new()); events];
            assert_eq!(unreported(&input, &logs).len(), padding.len().saturating_sub(events));
        }
    }
}
