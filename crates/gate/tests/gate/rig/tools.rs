//! One small tool of each kind.

use std::sync::{Arc, Mutex};

use avalanche_ai_approval::Minimum;
use avalanche_ai_gate::{
    Catalog, Cells, Context, Done, LocalTool, Output, Permit, Preview, Proposal, ReadTool, Source,
    Spec, Step, Tool, WriteTool,
};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, AssetId, Capability, Digest, Fact, Result, Risk, TaskId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::avax;

/// What the tools show a test, and take from it.
#[derive(Default)]
pub(crate) struct Desk {
    pub context: Option<Context>,
    pub preview: Preview,
    pub runs: usize,
}

type Shared = Arc<Mutex<Desk>>;

pub(super) fn catalog(desk: &Shared) -> Catalog {
    let mut catalog = Catalog::default();
    catalog.group("reads").read(Look(desk.clone())).read(Shapes).read(Rash(desk.clone()));
    catalog.group("writes").write(Transfer).local(Save(desk.clone()));
    catalog
}

macro_rules! tool {
    ($tool:ty, $arguments:ty, $spec:expr) => {
        impl Tool for $tool {
            type Args = $arguments;
            const SPEC: Spec = $spec;
        }
    };
}

const fn local(name: &'static str) -> Spec {
    let capabilities = &[Capability::LocalWrite];
    Spec { capabilities, risk: Risk::Medium, ..Spec::read(name, "").offline() }
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

/// Hands its context to the test.
struct Look(Shared);

#[derive(Deserialize, JsonSchema)]
struct Looking {
    #[serde(default)]
    at_chain: bool,
}

tool!(Look, Looking, Spec::read("look", ""));

impl ReadTool for Look {
    async fn run(&self, permit: Permit<Looking>) -> Result<Output> {
        let (Looking { at_chain }, context) = permit.open();
        if at_chain {
            context.evm().pin().await?;
        }
        self.0.lock().unwrap().context = Some(context);
        let fact = |name| Fact::new("it", name, 1);
        let facts = [fact("here"), fact("far").on("other"), fact("staked").at_height(9)];
        Ok(Output::new("Looked.").facts(facts).fact(fact("old").at_block(7)))
    }
}

struct Shapes;

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema is looked at")]
struct Shaped {
    /// Two
    /// lines.
    count: u32,
    any: Option<serde_json::Value>,
    plain: Option<Plain>,
    told: Option<Told>,
    list: Vec<Option<u8>>,
    #[serde(default)]
    flag: bool,
    #[serde(default)]
    text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
enum Plain {
    A,
}

#[derive(Deserialize, JsonSchema)]
enum Told {
    /// One.
    B,
    /// Another.
    C,
}

tool!(Shapes, Shaped, Spec::read("shapes", "").offline());

impl ReadTool for Shapes {
    async fn run(&self, _: Permit<Shaped>) -> Result<Output> {
        Ok(Output::new("Parsed."))
    }
}

/// Needs a write's capability, and is registered as a read.
struct Rash(Shared);

tool!(Rash, Nothing, local("rash"));

impl ReadTool for Rash {
    async fn run(&self, _: Permit<Nothing>) -> Result<Output> {
        self.0.lock().unwrap().runs += 1;
        Ok(Output::new("Ran."))
    }
}

struct Save(Shared);

tool!(Save, Nothing, local("save"));

impl LocalTool for Save {
    async fn preview(&self, _: Permit<Nothing>) -> Result<Preview> {
        Ok(self.0.lock().unwrap().preview.clone())
    }

    async fn run(&self, _: Permit<Nothing>) -> Result<Output> {
        self.0.lock().unwrap().runs += 1;
        Ok(Output::new("Saved."))
    }
}

/// Proposes whatever calls it is given.
struct Transfer;

#[derive(Deserialize, JsonSchema)]
struct Legs {
    legs: Vec<Leg>,
    least_back: Option<u64>,
    /// Makes the legs the rows of a file, whose bytes are those of the legs and of `title`.
    file: Option<String>,
    title: Option<String>,
    continues: Option<TaskId>,
    /// Makes each leg a payment of its own.
    #[serde(default)]
    batch: bool,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Leg {
    sender: Option<String>,
    to: Option<String>,
    avax: u64,
    data: String,
}

tool!(Transfer, Legs, Spec::write("transfer", ""));

impl WriteTool for Transfer {
    async fn prepare(&self, permit: Permit<Legs>, from: Address) -> Result<Proposal> {
        let mut proposal = Proposal::new("Pay");
        let (Legs { legs, least_back, file, title, continues, batch }, _) = permit.open();
        let digest = Digest::of(&[format!("{title:?}{legs:?}").as_bytes()]);
        proposal.source = file.map(|path| Source {
            path,
            digest,
            continues,
            filter: None,
            cells: Cells { lines: (1..=legs.len()).collect(), ..Cells::default() },
        });
        proposal.is_batch = batch;
        proposal.minimum =
            least_back.map(|whole| Minimum { asset: AssetId::Native, amount: avax(whole) });
        for (leg, number) in legs.into_iter().zip(1..) {
            let [sender, to] = [leg.sender, leg.to].map(|it| it.map(|it| it.parse().unwrap()));
            let (value, data) = (avax(leg.avax), leg.data.parse().unwrap());
            let call = Call { from: sender.unwrap_or(from), to, value, data };
            proposal.steps.push(Step { label: format!("leg {number}"), call });
            proposal.beneficiaries.extend(to.filter(|_| leg.avax > 0));
        }
        Ok(proposal)
    }

    fn reads_file(legs: &Legs) -> bool {
        legs.file.is_some()
    }

    fn report(done: &Done, output: Output) -> Output {
        output.with("steps", &done.steps)
    }
}
