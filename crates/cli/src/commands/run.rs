use std::num::NonZeroUsize;

use avalanche_ai_runtime::Options;
use avalanche_ai_types::Result;
use clap::Args;

use super::TaskFlags;
use crate::{app::App, exit::Exit};

/// Work on an objective, and print the answer
#[derive(Args)]
#[command(after_help = "\
Examples:
  avalanche-ai run \"How much AVAX does 0x… hold?\" --network local
  avalanche-ai run \"What is the USDC balance of my wallet on fuji?\" --json
  avalanche-ai run \"Remember that the cold wallet is 0x…\"")]
pub(crate) struct Run {
    /// What you want, in plain words
    #[arg(required = true)]
    objective: Vec<String>,
    #[command(flatten)]
    flags: TaskFlags,
    /// The most domains that the plan may have
    #[arg(long, value_name = "K")]
    max_steps: Option<NonZeroUsize>,
}

impl Run {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        let options = self.max_steps.into_iter().fold(self.flags.options(), Options::max_steps);
        let (mut objective, network) = (self.objective.join(" "), self.flags.network.as_deref());
        // With no answer, the task itself fails, and says what is missing.
        while app.is_attended()
            && let Ok(Some(question)) = runtime.question(&objective, network).await
            && let Some(reply) = app.ask(&question)?
            && let Some(whole) = runtime.complete(&objective, &reply, network).await?
        {
            objective = whole;
        }
        app.carry_out(&runtime, options, async |it| runtime.run(&objective, it).await).await
    }
}
