//! What a standing approval covers today.
//!
//! The gate and the signer ask here, and an auditor's report asks the version that its records have.
//! So a rule that is added here applies to new writes, and never turns an old receipt into a forgery.

use avalanche_ai_types::{Result, Timestamp};

use crate::{
    request::ApprovalRequest,
    standing::{Charge, StandingApproval},
    v1,
};

impl StandingApproval {
    /// The tools whose transactions the signer can understand from their bytes.
    pub const TOOLS: [&str; 5] = v1::STANDING_TOOLS;

    /// Refuses one that could cover nothing or has no bound. Call it before asking for signatures.
    pub fn check(&self) -> Result<()> {
        v1::check_standing(self)
    }

    /// What `request` would be charged, on top of what has been `charged` before. The error, of
    /// code `not-covered`, says why it needs a fresh approval instead.
    ///
    /// Signatures and revocation are the caller's to check.
    pub fn covers(
        &self,
        request: &ApprovalRequest,
        charged: &[Charge],
        now: Timestamp,
    ) -> Result<Vec<Charge>> {
        v1::covers(self, request, charged, now)
    }
}
