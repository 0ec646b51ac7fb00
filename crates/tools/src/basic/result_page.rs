//! Reading on in a result that was cut.

use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Result, TaskId};
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) struct ResultPage;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The call's number, as the cut result gave it.
    call: u32,
    /// How many items to skip, as the cut result gave it.
    skip: usize,
    /// The task, if the cut result gave one.
    task: Option<TaskId>,
}

impl Tool for ResultPage {
    type Args = Args;

    const SPEC: Spec =
        Spec::read("result_page", "The next part of a result that was cut.").offline();
}

impl ReadTool for ResultPage {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        context.page(args.task, args.call, args.skip).await
    }
}
