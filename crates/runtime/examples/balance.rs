//! Runs one objective on the sandbox, and prints its answer, facts and receipt.
//!
//! ```sh
//! cargo run -p avalanche-ai-runtime --example balance -- "How much AVAX do I have?"
//! ```

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "printing is the example's job")]

use avalanche_ai_runtime::{Event, Options, Problem, Runtime, Setup};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Problem> {
    let objective = std::env::args().nth(1).unwrap_or_else(|| "How much AVAX do I have?".into());
    let runtime = Runtime::open(Setup::default()).await?;
    let options = Options::default().network("sandbox").actor("app:example").on_event(|event| {
        if let Event::Stage { stage, detail } = event {
            eprintln!("{stage:?}: {detail}");
        }
    });

    let task = runtime.run(&objective, options).await?;

    println!("{}", task.answer);
    for fact in &task.facts {
        println!("  {fact}");
    }
    if let Some(receipt) = &task.receipt {
        println!("{}: {}", receipt.id, receipt.status.name());
    }
    task.error.map_or(Ok(()), Err)
}
