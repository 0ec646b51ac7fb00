//! What is to be sent of a proposal, given the runs before it.

use avalanche_ai_approval::Warning;
use avalanche_ai_types::ApprovalId;

use super::run::Instalment;
use crate::evm::proposal::Step;

/// How a proposal relates to the runs before it.
pub(crate) enum Plan {
    /// It is a retry of the call that was made under this approval, and shares its result.
    Join(ApprovalId),
    /// It finishes a run that is still being mined under this approval.
    Wait(ApprovalId),
    Send(Box<Remainder>),
}

/// The steps of a proposal that are to be sent.
pub(crate) struct Remainder {
    pub(crate) steps: Vec<Step>,
    pub(crate) instalment: Option<Instalment>,
    pub(crate) warning: Option<Warning>,
    /// Whether a person must decide, even where a standing approval would cover it.
    pub(crate) by_hand: bool,
}

impl Remainder {
    /// Every step, as part of no run.
    pub(crate) fn whole(steps: Vec<Step>) -> Self {
        Self { steps, instalment: None, warning: None, by_hand: false }
    }
}
