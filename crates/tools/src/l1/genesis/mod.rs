//! `genesis_check`: whether a Subnet-EVM genesis starts, before the P-Chain is paid for it.

mod document;
mod fees;
mod findings;
mod json;
mod precompiles;
mod schedule;

use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Fact, Result,
    text::{count, quoted},
};
use avalanche_ai_words::grammar::{Forms, Lack, need};
use document::Setting;
use findings::{Finding, Findings, Severity};
use schedule::Target;
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_FILE_BYTES: u64 = 4 << 20;

/// The P-Chain's limits on a new chain.
const MAX_GENESIS_BYTES: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 128;

const BOM: char = '\u{FEFF}';

pub(super) struct GenesisCheck;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The genesis file.
    file: String,
    /// An upgrade.json, whose precompile upgrades are checked against the genesis.
    upgrade_file: Option<String>,
    /// The name that the chain is to be created under.
    name: Option<String>,
}

impl Tool for GenesisCheck {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "genesis_check",
        "Will this Subnet-EVM genesis file start on the network, and does it lock its owner out? \
         Each finding has its JSON path and its fix.",
    );

    const FORMS: Forms = Forms {
        says: "whether the genesis {file} would work[ with {upgrade_file}]",
        example: "Check genesis.json before I launch",
        asks: &[
            "!wrong|problem|mistake|config|sane * <file>",
            "!genesis|alloc",
            "check|validate|review|lint|verify * <file>",
            "before * launch",
            "<file> * work|valid|ok|correct|wrong|ready",
            "<file> lock us|me out",
        ],
        roles: &[
            "[with|and] upgrade [file] <upgrade_file:file>",
            "<file> with|and <upgrade_file:file>",
            "<file+:file>",
        ],
        harmless: "file launch l1 subnet wrong problem mistake error ready worried config lock \
            start fee sane tomorrow will allocation sanity own our would",
        needs: &[need("file", "Which file is the genesis?")],
        build: |roles| {
            let is_json = roles.all("file").iter().all(|it| it.to_lowercase().ends_with(".json"));
            if is_json { Ok(roles.each()) } else { Err(Lack::Other) }
        },
        ..Forms::NONE
    };
}

impl ReadTool for GenesisCheck {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let saved = context.read_file_as_saved(&args.file, MAX_FILE_BYTES)?;
        let upgrades = args
            .upgrade_file
            .map(|it| context.read_file_as_saved(&it, MAX_FILE_BYTES))
            .transpose()?;
        let (here, target) = (context.network(), Target::of(context.network()));
        // The call's own network may be the very L1 that this genesis starts.
        let others = context.networks().iter().filter(|it| {
            it.name() != here.name()
                || it.primary().is_some_and(|primary| primary.chain_id == it.chain_id())
        });
        let mut findings = Findings::default();
        let setting = Setting {
            target,
            taken: others.map(|it| (it.chain_id(), it.name())).collect(),
            upgrades: upgrades.as_deref().map(|text| without_bom(text, "upgrade:$", &mut findings)),
        };
        document::check(without_bom(&saved, "$", &mut findings), &setting, &mut findings);
        check_creation(saved.len(), args.name.as_deref(), &mut findings);

        let counts = [Severity::Error, Severity::Lockout, Severity::Warning]
            .map(|it| (it, findings.count(it)));
        let (verdict, sentence) = match counts.map(|(_, count)| count) {
            [(1..), ..] => ("fails", "will not start"),
            [0, (1..), _] => ("locks-out", "locks its owner out"),
            _ => ("passes", "breaks no rule of Subnet-EVM"),
        };
        let tally: Vec<_> =
            counts.iter().map(|(it, number)| count(*number, &it.to_string())).collect();
        let mut lines = vec![format!(
            "{} {sentence} on {}: {}.",
            quoted(&args.file),
            target.name(),
            tally.join(", ")
        )];
        let (findings, more) = findings.sorted();
        lines.extend(findings.iter().map(|Finding { severity, path, problem, fix }| {
            format!("- {severity}: {path} {problem}. {fix}")
        }));
        let facts =
            counts.map(|(severity, number)| Fact::new(&args.file, format!("{severity}s"), number));
        Ok(Output::new(lines.join("\n"))
            .fact(Fact::new(&args.file, "verdict", verdict))
            .facts(facts)
            .gaps((more > 0).then(|| format!("{more} more findings. Mend these and check again.")))
            .gaps(upgrades.is_some().then(|| {
                "stateUpgrades and networkUpgradeOverrides, which are not checked.".to_owned()
            }))
            .with("findings", findings))
    }
}

fn without_bom<'a>(text: &'a str, root: &str, findings: &mut Findings) -> &'a str {
    if text.starts_with(BOM) {
        let problem = "starts with a byte order mark, which Subnet-EVM's JSON parser refuses";
        findings.error(root, problem, "Save it as UTF-8 without a BOM.");
    }
    text.trim_start_matches(BOM)
}

/// All that the P-Chain itself checks.
fn check_creation(bytes: usize, name: Option<&str>, findings: &mut Findings) {
    if bytes > MAX_GENESIS_BYTES {
        let problem =
            format!("is {bytes} bytes, and the P-Chain takes at most {MAX_GENESIS_BYTES}");
        findings.error("$", problem, "Remove white space, or fund fewer accounts.");
    }
    let is_legal = |name: &&str| {
        name.len() <= MAX_NAME_BYTES
            && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b' ')
    };
    if let Some(name) = name.filter(|name| !is_legal(name)) {
        let fix = format!("Use at most {MAX_NAME_BYTES} ASCII letters, digits and spaces.");
        findings.error("name", format!("{} is refused by the P-Chain", quoted(name)), fix);
    }
}
