//! Is the node bootstrapped, healthy, up to date and seen by its peers?

use std::fmt;

use avalanche_ai_chain::node::{Health, NodeUptime};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Chain, Fact, Result,
    text::{count, shorten},
};
use avalanche_ai_words::grammar::Forms;
use futures::{future::try_join_all, join};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::primary::Gaps;

const CHAINS: [Chain; 3] = [Chain::P, Chain::X, Chain::C];
const PUBLIC_HOSTS: [&str; 2] = ["api.avax.network", "api.avax-test.network"];

pub(super) struct NodeHealth;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {}

impl Tool for NodeHealth {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "node_health",
        "Is the network's configured node bootstrapped and healthy? Its failing checks, version, \
         peers, and its uptime as other validators see it.",
    );

    const FORMS: Forms = Forms {
        says: "the health of the configured node",
        example: "Is my node healthy?",
        asks: &[
            "node * healthy|unhealthy|health|sync|synced|ok|okay|up|running|version|status|behind|doing",
            "health|status of node",
            "health check",
            "!bootstrap|bootstrapping|peer|avalanchego",
            "my|our node",
            "my|our validator * healthy|ok|okay|doing|online|uptime",
        ],
        harmless: "node date connected fully finish say says uptime restart i my our why \
            restarted",
        ..Forms::NONE
    };
}

impl ReadTool for NodeHealth {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args {}, context) = permit.open();
        let node = context.node();
        let synced = try_join_all(CHAINS.map(|chain| node.is_bootstrapped(chain)));
        let (health, synced, id, version, peers, uptime) = join!(
            node.health(),
            synced,
            node.node_id(),
            node.version(),
            node.peer_versions(),
            node.uptime()
        );
        let host = context.network().node_endpoint().unwrap_or_default();
        let mut gaps = Gaps::default();
        let mut report = Report { host, lines: Vec::new(), facts: Vec::new() };
        report.health(gaps.read("its health checks", health).as_ref(), context.network().name());
        if let Some(synced) = gaps.read("whether it is bootstrapped", synced) {
            report.bootstrap(&synced);
        }
        let version = gaps.read("its version", version).as_deref().and_then(Version::parse);
        report.peers(version, gaps.read("its peers", peers).as_deref());
        if let Some(id) = gaps.read("its NodeID", id) {
            report.lines.push(format!("It is {id}."));
            report.facts.push(Fact::new(host, "node_id", id));
        }
        if let Some(uptime) = gaps.read("its uptime", uptime) {
            report.uptime(uptime);
        }
        if PUBLIC_HOSTS.contains(&host) {
            report.lines.push(
                "This is an arbitrary node behind a public load balancer. To check your own, set \
                 `node_url` for the network."
                    .into(),
            );
        }
        Ok(Output::new(report.lines.join("\n")).facts(report.facts).gaps(gaps.finish()?))
    }
}

struct Report<'a> {
    host: &'a str,
    lines: Vec<String>,
    facts: Vec<Fact>,
}

impl Report<'_> {
    fn health(&mut self, health: Option<&Health>, network: &str) {
        let failures: Vec<_> = health.iter().flat_map(|it| it.failures()).collect();
        let verdict = match health.map(|it| it.healthy) {
            Some(true) => "is healthy".to_owned(),
            Some(false) => {
                format!("is NOT healthy, with {}", count(failures.len(), "failing check"))
            }
            None => "answers, and its health is unknown".to_owned(),
        };
        self.lines.push(format!("The {network} node at {} {verdict}.", self.host));
        self.facts.extend(health.map(|it| Fact::new(self.host, "healthy", it.healthy)));
        self.facts.extend(failures.iter().map(|(name, error)| {
            let text = format!("{name}: {error}");
            Fact::new(self.host, "failing_check", shorten(&text, 300)).untrusted()
        }));
    }

    fn bootstrap(&mut self, synced: &[bool]) {
        let behind = CHAINS.iter().zip(synced).filter(|(_, synced)| !**synced);
        let behind: Vec<_> = behind.map(|(chain, _)| format!("{chain}-Chain")).collect();
        self.facts.push(Fact::new(self.host, "bootstrapped", behind.is_empty()));
        self.lines.push(if behind.is_empty() {
            "It is bootstrapped on the P-, X- and C-Chains.".to_owned()
        } else {
            format!("It is still bootstrapping: {}.", behind.join(", "))
        });
    }

    fn peers(&mut self, own: Option<Version>, peers: Option<&[String]>) {
        if let Some(own) = own {
            self.lines.push(format!("It runs avalanchego {own}."));
            self.facts.push(Fact::new(self.host, "version", own));
        }
        let Some(peers) = peers else { return };
        let mut line = format!("It has {}", count(peers.len(), "peer"));
        self.facts.push(Fact::new(self.host, "peers", peers.len()));
        if let Some(own) = own {
            let newer = peers.iter().filter_map(|it| Version::parse(it)).filter(|it| *it > own);
            let newer = newer.count();
            line += &format!(", {newer} of them on a newer version");
            self.facts.push(Fact::new(self.host, "peers_on_newer_version", newer));
        }
        self.lines.push(line + ".");
    }

    fn uptime(&mut self, uptime: Option<NodeUptime>) {
        let Some(NodeUptime { rewarding_stake, weighted_average }) = uptime else {
            self.lines.push("It is not a Primary Network validator, so it has no uptime.".into());
            return;
        };
        self.lines.push(format!(
            "Other validators see an uptime of {weighted_average}%, and {rewarding_stake}% of all \
             stake would vote to reward it."
        ));
        self.facts.push(Fact::new(self.host, "uptime", weighted_average).unit("%"));
        self.facts.push(Fact::new(self.host, "rewarding_stake", rewarding_stake).unit("%"));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Version([u32; 3]);

impl Version {
    /// Reads `avalanchego/1.15.0`.
    fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.rsplit('/').next()?.split(['.', '-']).map(|it| it.parse().ok());
        Some(Self([numbers.next()??, numbers.next()??, numbers.next()??]))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
