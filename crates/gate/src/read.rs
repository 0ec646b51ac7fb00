//! Running a read tool so that its answer is of one block, or says that it is not.

use avalanche_ai_chain::Drift;
use avalanche_ai_evidence::{
    Output,
    record::{Decision, ToolResult},
};
use avalanche_ai_types::Result;

use crate::{
    catalog::Entry,
    context::Context,
    parsed::{Parsed, Read},
};

/// One run of a tool.
struct Attempt {
    context: Context,
    output: Result<Output>,
    /// By network, the values that it read at blocks which the node then dropped.
    drifts: Vec<(String, Drift)>,
}

impl Attempt {
    async fn make(read: Read, context: Context) -> Self {
        let output = read(context.clone()).await;
        let mut drifts = Vec::new();
        for view in context.views() {
            drifts.extend(view.drift().await.map(|it| (view.network().name().to_owned(), it)));
        }
        Self { context, output, drifts }
    }
}

/// Runs the call that `decision` allowed. If the node dropped its block midway, and something that
/// it had read by then has changed, it runs once more from the start.
pub(crate) async fn run(
    read: Read,
    context: Context,
    entry: &Entry,
    decision: &Decision,
) -> ToolResult {
    let mut attempt = Attempt::make(read, context).await;
    if attempt.drifts.iter().any(|(_, drift)| drift.changed)
        && let Some(arguments) = decision.arguments.as_object()
        && let Ok(Parsed::Read(again)) = entry.parse(arguments)
    {
        let Context { services, scope, needs, .. } = &attempt.context;
        let context =
            Context::new(services, scope, needs.clone(), attempt.context.network().clone());
        attempt = Attempt::make(again, context).await;
    }
    let Attempt { context, output, drifts } = attempt;
    let block = context.evm().pinned_block().filter(|_| drifts.is_empty());
    let output = output.map(|output| {
        output.gaps(drifts.into_iter().map(|(network, Drift { from, to, .. })| {
            format!(
                "the state of {network} at one block. Its node dropped old state during the call, \
                 so the values are from blocks {from} to {to}."
            )
        }))
    });
    context.conclude_at(decision.call, output, block)
}
