use avalanche_ai_runtime::memory::Tier;
use avalanche_ai_types::{Result, text::shorten};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::{
    app::App,
    exit::Exit,
    render::{Cell, style::FAINT},
};

const DEFAULT_LIMIT: usize = 20;

/// Remember, recall and forget
#[derive(Args)]
#[command(after_help = "\
Tiers: long-term, semantic, procedural, episodic, working.

Examples:
  avalanche-ai memory remember \"the cold wallet is 0x…\"
  avalanche-ai memory recall cold wallet")]
pub(crate) struct Memory {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the newest memories of each tier [default]
    #[command(alias = "show")]
    List {
        /// Only this tier
        #[arg(long)]
        tier: Option<Tier>,
        /// How many of each tier
        #[arg(long, default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Keep something for later tasks
    #[command(aliases = ["add", "set"])]
    Remember {
        #[arg(required = true)]
        text: Vec<String>,
        #[arg(long, default_value_t = Tier::LongTerm)]
        tier: Tier,
    },
    /// Find the memories that best match some words
    Recall {
        #[arg(required = true)]
        query: Vec<String>,
        /// How many
        #[arg(long, default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Remove a memory. The evidence of tasks that recalled it stays
    Forget { id: String },
}

impl Memory {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        let memories =
            match self.action.unwrap_or(Action::List { tier: None, limit: DEFAULT_LIMIT }) {
                Action::List { tier, limit } => runtime.memories(tier, limit).await?,
                Action::Recall { query, limit } => runtime.recall(&query.join(" "), limit).await?,
                Action::Remember { text, tier } => {
                    let memory = runtime.remember(tier, &text.join(" ")).await?;
                    return app
                        .console
                        .print(&memory, |page| page.line(format!("Remembered as {}.", memory.id)));
                }
                Action::Forget { id } => {
                    let memory = runtime.forget(&id).await?;
                    return app
                        .console
                        .print(&memory, |page| page.line(format!("Forgot: {}", memory.text)));
                }
            };
        app.console.print(&json!({ "memories": memories }), |page| {
            let rows = memories.iter().map(|it| {
                [
                    Cell::new(FAINT, &it.id),
                    it.tier.into(),
                    it.origin.into(),
                    shorten(&it.text, 200).into(),
                ]
            });
            page.table(["id", "tier", "from", "text"], rows, "Nothing.");
        })
    }
}
