//! Watches an execution: its calls, and what the calls that were not undone did.

use alloy_primitives::Log;
use alloy_sol_types::SolCall;
use avalanche_ai_chain::interfaces::Erc20::{approveCall, transferCall, transferFromCall};
use avalanche_ai_types::{Address, AssetId, Bytes, Transfer, U256};
use revm::{
    Inspector,
    context::result::HaltReason,
    interpreter::{
        CallInputs, CallOutcome, CallScheme, CreateInputs, CreateOutcome, InterpreterResult,
        SuccessOrHalt,
    },
};

use super::execute::Ctx;
use crate::{Frame, FrameKind, Status};

/// The most calls in the trace of one transaction.
pub const MAX_FRAMES: usize = 1000;

/// The most bytes of a call's input, and of its output, in a trace.
pub const MAX_FRAME_BYTES: usize = 4096;

/// What the calls that were not undone did. Unlike the trace, it is never cut short.
#[derive(Default)]
pub(crate) struct Lasting {
    pub(crate) payments: Vec<Transfer>,
    pub(crate) created: Vec<Address>,
    /// For each log, the `msg.sender` of the call that emitted it.
    pub(crate) log_senders: Vec<Address>,
    pub(crate) token_calls: Vec<TokenCall>,
}

/// A call shaped like one of ERC-20's, which tells where to look if the token emits no event.
pub(crate) enum TokenCall {
    Transfer { token: Address, from: Address, to: Address },
    Approve { token: Address, owner: Address, spender: Address },
}

impl TokenCall {
    pub(crate) fn read(caller: Address, token: Address, input: &[u8]) -> Option<Self> {
        match *input.first_chunk()? {
            transferCall::SELECTOR => {
                let to = transferCall::abi_decode(input).ok()?.to;
                Some(Self::Transfer { token, from: caller, to })
            }
            transferFromCall::SELECTOR => {
                let transferFromCall { from, to, .. } = SolCall::abi_decode(input).ok()?;
                Some(Self::Transfer { token, from, to })
            }
            approveCall::SELECTOR => {
                let spender = approveCall::abi_decode(input).ok()?.spender;
                Some(Self::Approve { token, owner: caller, spender })
            }
            _ => None,
        }
    }
}

/// A call that has begun and not ended.
struct Open {
    /// Its place in the trace, if it fitted.
    frame: Option<usize>,
    sender: Address,
    /// How long each list of [`Lasting`] was when it began.
    lengths: [usize; 4],
}

#[derive(Default)]
pub(super) struct Tracer {
    pub(super) frames: Vec<Frame>,
    pub(super) omitted: usize,
    pub(super) lasting: Lasting,
    open: Vec<Open>,
}

impl Tracer {
    fn begin(
        &mut self,
        kind: FrameKind,
        sender: Address,
        ends: [Address; 2],
        value: U256,
        input: &[u8],
    ) {
        let Lasting { payments, created, log_senders, token_calls } = &self.lasting;
        let lengths = [payments.len(), created.len(), log_senders.len(), token_calls.len()];
        let frame = Some(self.frames.len()).filter(|&index| index < MAX_FRAMES);
        let [from, to] = ends;
        if frame.is_some() {
            self.frames.push(Frame {
                depth: self.open.len(),
                kind,
                from,
                to,
                value,
                input: head(input),
                output: Bytes::new(),
                gas_used: 0,
                status: Status::Success,
            });
        } else {
            self.omitted += 1;
        }
        self.open.push(Open { frame, sender, lengths });
        // CALLCODE sends its value to the caller itself.
        if kind != FrameKind::CallCode {
            self.pay(from, to, value);
        }
    }

    fn end(&mut self, result: &InterpreterResult) {
        let Some(Open { frame, lengths, .. }) = self.open.pop() else { return };
        if !result.is_ok() {
            let [payments, created, log_senders, token_calls] = lengths;
            self.lasting.payments.truncate(payments);
            self.lasting.created.truncate(created);
            self.lasting.log_senders.truncate(log_senders);
            self.lasting.token_calls.truncate(token_calls);
        }
        let Some(frame) = frame.and_then(|index| self.frames.get_mut(index)) else { return };
        frame.output = head(&result.output);
        let gas = result.gas;
        frame.gas_used = if result.is_halt() { gas.limit() } else { gas.total_gas_spent() };
        frame.status = match SuccessOrHalt::<HaltReason>::from(result.result) {
            SuccessOrHalt::Success(_) => Status::Success,
            SuccessOrHalt::Halt(why) => Status::Halted(why.to_string()),
            _ => Status::Reverted,
        };
    }

    fn pay(&mut self, from: Address, to: Address, amount: U256) {
        if !amount.is_zero() {
            self.lasting.payments.push(Transfer { asset: AssetId::Native, from, to, amount });
        }
    }
}

fn head(bytes: &[u8]) -> Bytes {
    Bytes::copy_from_slice(bytes.get(..MAX_FRAME_BYTES).unwrap_or(bytes))
}

impl<'a> Inspector<Ctx<'a>> for Tracer {
    fn call(&mut self, context: &mut Ctx<'a>, call: &mut CallInputs) -> Option<CallOutcome> {
        let (kind, from) = match call.scheme {
            CallScheme::Call => (FrameKind::Call, call.caller),
            CallScheme::StaticCall => (FrameKind::StaticCall, call.caller),
            CallScheme::DelegateCall => (FrameKind::DelegateCall, call.target_address),
            CallScheme::CallCode => (FrameKind::CallCode, call.caller),
        };
        let input = call.input.as_bytes(context);
        let value = call.transfer_value().unwrap_or_default();
        self.begin(kind, call.caller, [from, call.bytecode_address], value, &input);
        if kind == FrameKind::Call {
            let token_call = TokenCall::read(call.caller, call.target_address, &input);
            self.lasting.token_calls.extend(token_call);
        }
        None
    }

    fn call_end(&mut self, _: &mut Ctx<'a>, _: &CallInputs, outcome: &mut CallOutcome) {
        self.end(&outcome.result);
    }

    fn create(&mut self, context: &mut Ctx<'a>, call: &mut CreateInputs) -> Option<CreateOutcome> {
        let from = call.caller();
        let creator = context.journaled_state.state.get(&from);
        let to = call.created_address(creator.map_or(0, |account| account.info.nonce));
        self.begin(FrameKind::Create, from, [from, to], call.value(), call.init_code());
        self.lasting.created.push(to);
        None
    }

    fn create_end(&mut self, _: &mut Ctx<'a>, _: &CreateInputs, outcome: &mut CreateOutcome) {
        self.end(&outcome.result);
    }

    fn log(&mut self, _: &mut Ctx<'a>, _: Log) {
        self.lasting.log_senders.extend(self.open.last().map(|call| call.sender));
    }

    fn selfdestruct(&mut self, contract: Address, heir: Address, balance: U256) {
        // A contract that is its own heir burns its balance.
        self.pay(contract, if heir == contract { Address::ZERO } else { heir }, balance);
    }
}
