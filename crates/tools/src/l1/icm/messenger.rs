//! What one chain's Teleporter messenger knows of a message.

use std::ops::ControlFlow;

use alloy_primitives::{address, keccak256};
use alloy_sol_types::{SolCall, SolEvent, SolValue, sol};
use avalanche_ai_chain::{Log, LogFilter, Order};
use avalanche_ai_gate::Context;
use avalanche_ai_types::{Address, B256, Bytes, Id, Period, Result, Timestamp};

use crate::history::scan;

/// Where the messenger is on every chain, unless the registry says otherwise.
const MESSENGER: Address = address!("253b2784c75e510dD0fF1da844684a1aC0aa5fcf");

/// How far back events are looked for, unless the caller says.
const LOOK_BACK: Period = Period::from_days(7);

sol! {
    struct Acknowledgement { uint256 nonce; address relayer; }
    struct Fee { address token; uint256 amount; }
    struct Message {
        uint256 nonce;
        address sender;
        bytes32 destinationChain;
        address recipient;
        uint256 gasLimit;
        address[] relayers;
        Acknowledgement[] acknowledgements;
        bytes payload;
    }

    event SendCrossChainMessage(bytes32 indexed id, bytes32 indexed destination, Message message, Fee fee);
    event ReceiveCrossChainMessage(bytes32 indexed id, bytes32 indexed source, address indexed deliverer, address redeemer, Message message);
    event MessageExecuted(bytes32 indexed id, bytes32 indexed source);

    function getMessageHash(bytes32 id) returns (bytes32);
    function messageReceived(bytes32 id) returns (bool);
    function receivedFailedMessageHashes(bytes32 id) returns (bytes32);
    function retryMessageExecution(bytes32 source, Message message);
}

/// A message leaving or reaching a chain.
#[derive(Clone)]
pub(super) struct Passage {
    pub(super) id: B256,
    /// The chain at the other end.
    pub(super) peer: Id,
    pub(super) message: Message,
    pub(super) transaction: B256,
    pub(super) block: u64,
}

/// One chain's view of one message.
#[derive(Clone)]
pub(super) struct Sighting {
    pub(super) chain: Context,
    pub(super) messenger: Address,
    pub(super) id: B256,
    /// Whether there is a messenger on the chain at all.
    pub(super) is_deployed: bool,
    /// Sent from here, and no receipt has come back. A receipt clears this.
    pub(super) awaits_receipt: bool,
    pub(super) is_received: bool,
    /// The hash of the message while it can be retried.
    pub(super) failed: Option<B256>,
    pub(super) sent: Option<Passage>,
    pub(super) delivery: Option<Passage>,
    /// The transaction that executed it.
    pub(super) executed_by: Option<B256>,
    /// The blocks in which the event of its passage was looked for in vain.
    pub(super) searched: Option<String>,
}

pub(super) fn messenger(chain: &Context) -> Address {
    chain.network().registry().contract("teleporter-messenger").unwrap_or(MESSENGER)
}

/// The message that a log says was sent, whoever emitted it.
pub(super) fn sent(log: &Log) -> Option<Passage> {
    let event = SendCrossChainMessage::decode_raw_log(&log.topics, &log.data).ok()?;
    Some(Passage::new(log, event.id, event.destination, event.message))
}

/// The message that a log says was delivered, whoever emitted it.
pub(super) fn delivered(log: &Log) -> Option<Passage> {
    let event = ReceiveCrossChainMessage::decode_raw_log(&log.topics, &log.data).ok()?;
    Some(Passage::new(log, event.id, event.source, event.message))
}

impl Passage {
    fn new(log: &Log, id: B256, peer: B256, message: Message) -> Self {
        Self {
            id,
            peer: Id(peer),
            message,
            transaction: log.transaction_hash,
            block: log.block_number,
        }
    }
}

impl Sighting {
    /// Reads the messenger's state, and no events yet.
    pub(super) async fn read(chain: Context, id: B256) -> Result<Self> {
        let (evm, messenger) = (chain.evm(), messenger(&chain));
        let (pending, received, failed) = futures::try_join!(
            evm.try_call(messenger, getMessageHashCall { id }),
            evm.try_call(messenger, messageReceivedCall { id }),
            evm.try_call(messenger, receivedFailedMessageHashesCall { id }),
        )?;
        Ok(Self {
            chain,
            messenger,
            id,
            is_deployed: pending.is_some() && received.is_some() && failed.is_some(),
            awaits_receipt: pending.is_some_and(|hash| !hash.is_zero()),
            is_received: received == Some(true),
            failed: failed.filter(|hash| !hash.is_zero()),
            sent: None,
            delivery: None,
            executed_by: None,
            searched: None,
        })
    }

    pub(super) fn name(&self) -> &str {
        self.chain.network().name()
    }

    pub(super) fn is_source(&self) -> bool {
        self.awaits_receipt || self.sent.is_some()
    }

    /// Takes in one of the chain's logs, if it is the messenger's and about this message.
    pub(super) fn note(&mut self, log: &Log) {
        if log.address != self.messenger || log.topics.get(1) != Some(&self.id) {
            return;
        }
        self.sent = sent(log).or(self.sent.take());
        self.delivery = delivered(log).or(self.delivery.take());
        if log.topics.first() == Some(&MessageExecuted::SIGNATURE_HASH) {
            self.executed_by = Some(log.transaction_hash);
        }
    }

    /// Looks back for the message's passage, and so for all that has happened to it since. If
    /// the answer `needs_events`, the search does not stop at the usual age.
    pub(super) async fn search(
        &mut self,
        since: Option<Timestamp>,
        needs_events: bool,
    ) -> Result<()> {
        if !self.is_deployed || self.sent.is_some() {
            return Ok(());
        }
        let chain = self.chain.clone();
        let head = chain.evm().head().await?;
        let first = match since {
            Some(since) => chain.evm().block_at(since).await?,
            // The event is known to exist, and the answer or the remedy needs it.
            None if needs_events || self.failed.is_some() || self.awaits_receipt => None,
            None => chain.evm().block_at(head.time().minus(LOOK_BACK)).await?,
        };
        let first = self.delivery.as_ref().map(|it| it.block).or(first).unwrap_or(0);
        let kinds = vec![
            SendCrossChainMessage::SIGNATURE_HASH,
            ReceiveCrossChainMessage::SIGNATURE_HASH,
            MessageExecuted::SIGNATURE_HASH,
        ];
        let filter =
            LogFilter { addresses: vec![self.messenger], topics: vec![kinds, vec![self.id]] };
        let coverage = scan(&chain, vec![filter], first..=head.number, Order::NewestFirst, |log| {
            self.note(&log);
            match self.sent.as_ref().or(self.delivery.as_ref()) {
                Some(_) => ControlFlow::Break(String::new()),
                None => ControlFlow::Continue(()),
            }
        })
        .await?;
        if self.sent.is_none() && self.delivery.is_none() {
            self.searched = Some(coverage.in_words());
        }
        Ok(())
    }

    /// The events that were emitted while its recipient ran, if its execution has been found. One
    /// transaction can execute several messages.
    pub(super) async fn execution_logs(&self) -> Result<Option<Vec<Log>>> {
        let Some(hash) = self.executed_by else { return Ok(None) };
        let Some(receipt) = self.chain.evm().receipt(hash).await? else { return Ok(None) };
        let kinds = [ReceiveCrossChainMessage::SIGNATURE_HASH, MessageExecuted::SIGNATURE_HASH];
        let is_boundary = |log: &Log| {
            log.address == self.messenger && log.topics.first().is_some_and(|it| kinds.contains(it))
        };
        // A delivery runs the recipient between these two events, and a retry after the second.
        let starts = |log: &Log| is_boundary(log) && log.topics.get(1) == Some(&self.id);
        let run = receipt.logs.into_iter().skip_while(|log| !starts(log)).skip(1);
        Ok(Some(run.take_while(|log| !is_boundary(log)).collect()))
    }

    /// The calldata that retries the message, if `message` is the one whose execution failed.
    pub(super) fn retry(&self, source: Id, message: &Message) -> Option<Bytes> {
        let call = retryMessageExecutionCall { source: source.0, message: message.clone() };
        (self.failed? == keccak256(message.abi_encode())).then(|| call.abi_encode().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_bindings_have_the_topics_of_the_real_messenger() {
        let topics = [
            SendCrossChainMessage::SIGNATURE_HASH,
            ReceiveCrossChainMessage::SIGNATURE_HASH,
            MessageExecuted::SIGNATURE_HASH,
        ];
        let published = [
            "0x2a211ad4a59ab9d003852404f9c57c690704ee755f3c79d2c2812ad32da99df8",
            "0x292ee90bbaf70b5d4936025e09d56ba08f3e421156b6a568cf3c2840d9343e34",
            "0x34795cc6b122b9a0ae684946319f1e14a577b4e8f9b3dda9ac94c21a54d3188c",
        ];
        assert_eq!(topics.map(|topic| topic.to_string()), published);
    }
}
