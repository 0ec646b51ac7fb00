//! What goes into a simulation and what comes out.

use alloy_primitives::Log;
use alloy_sol_types::SolCall;
use avalanche_ai_chain::abi::Abis;
use avalanche_ai_types::{Address, AssetId, AssetInfo, Bytes, Effects, U256, UnsignedTx};

/// What a caller wants done, before gas and fees are settled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Call {
    /// The sender. It may be a contract.
    pub from: Address,
    /// The recipient, or none for a deployment.
    pub to: Option<Address>,
    /// The wei sent along.
    pub value: U256,
    /// Calldata, or a deployment's init code.
    pub data: Bytes,
}

impl Call {
    /// A call of a contract's function, with no value.
    pub fn function(from: Address, contract: Address, function: &impl SolCall) -> Self {
        Self { from, to: Some(contract), value: U256::ZERO, data: function.abi_encode().into() }
    }
}

impl From<&UnsignedTx> for Call {
    fn from(tx: &UnsignedTx) -> Self {
        Self { from: tx.from, to: tx.to, value: tx.value.0, data: tx.data.clone() }
    }
}

/// How a transaction or an inner call ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// It returned.
    #[default]
    Success,
    /// It reverted; the output holds the reason.
    Reverted,
    /// The EVM stopped it, for the reason given.
    Halted(String),
}

/// The instruction that opened a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    Call,
    StaticCall,
    DelegateCall,
    CallCode,
    Create,
}

impl FrameKind {
    /// The instruction's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::StaticCall => "staticcall",
            Self::DelegateCall => "delegatecall",
            Self::CallCode => "callcode",
            Self::Create => "create",
        }
    }
}

/// One call in a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// 0 for the transaction itself.
    pub depth: usize,
    pub kind: FrameKind,
    /// The account that made the call.
    pub from: Address,
    /// The account whose code ran, or that was created.
    pub to: Address,
    /// The wei that it moved.
    pub value: U256,
    /// At most the first [`MAX_FRAME_BYTES`](crate::MAX_FRAME_BYTES).
    pub input: Bytes,
    /// At most the first [`MAX_FRAME_BYTES`](crate::MAX_FRAME_BYTES).
    pub output: Bytes,
    pub gas_used: u64,
    pub status: Status,
}

/// What one transaction did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub status: Status,
    /// Return data or revert data.
    pub output: Bytes,
    /// The gas that it burned. Avalanche refunds none.
    pub gas_used: u64,
    /// The gas that its sender pays for: after Helicon, at least half the limit.
    pub gas_charged: u64,
    /// The limit that it ran under.
    pub gas_limit: u64,
    pub logs: Vec<Log>,
    /// The first [`MAX_FRAMES`](crate::MAX_FRAMES) calls, in the order in which they began.
    pub trace: Vec<Frame>,
    /// How many calls the trace leaves out.
    pub frames_omitted: usize,
    pub effects: Effects,
    /// The stateful precompiles that it called. The node's `eth_call` answered for them, so what
    /// they would change is not among the effects.
    pub precompiles: Vec<Address>,
}

impl Outcome {
    /// Whether it returned.
    pub fn succeeded(&self) -> bool {
        self.status == Status::Success
    }

    /// Why it failed, on one line, if it did. The text may be a contract's own: it is untrusted.
    pub fn failure(&self) -> Option<String> {
        self.failure_with(Abis::standard())
    }

    /// [`failure`](Self::failure), decoding the errors of `abis`.
    pub fn failure_with(&self, abis: &Abis) -> Option<String> {
        match &self.status {
            Status::Success => None,
            Status::Halted(why) => Some(why.clone()),
            Status::Reverted => Some(match self.origin_of_failure() {
                Some(Frame { status: Status::Halted(why), to, .. }) => {
                    format!("{why}, in the call to {to}")
                }
                _ => abis.explain_revert(&self.output),
            }),
        }
    }

    /// The innermost call from which the failure was passed up unchanged.
    pub fn origin_of_failure(&self) -> Option<&Frame> {
        let (mut origin, mut inside) = self.trace.split_first().filter(|_| !self.succeeded())?;
        while let Some(last_call) = inside.iter().rposition(|it| it.depth == origin.depth + 1) {
            let (call, rest) = inside.get(last_call..)?.split_first()?;
            if call.status == Status::Success || call.output != origin.output {
                break;
            }
            (origin, inside) = (call, rest);
        }
        Some(origin)
    }
}

/// What several transactions did, one after another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Simulation {
    /// The block on whose state they ran.
    pub block: u64,
    /// One for each transaction.
    pub outcomes: Vec<Outcome>,
    /// The effects of all of them together.
    pub effects: Effects,
    /// The coin, and every token that the effects name.
    pub assets: Vec<AssetInfo>,
    /// What could not be seen or measured, as sentences for the operator.
    pub gaps: Vec<String>,
}

impl Simulation {
    /// Whether a precompile that we do not model took part, so that effects may be missing.
    pub fn is_inconclusive(&self) -> bool {
        self.outcomes.iter().any(|outcome| !outcome.precompiles.is_empty())
    }

    /// How to show an asset that the effects name.
    pub fn asset(&self, id: AssetId) -> Option<&AssetInfo> {
        self.assets.iter().find(|asset| asset.id == id)
    }
}
