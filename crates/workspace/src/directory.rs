//! Names for addresses: "my wallet", the address book, deployments.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    str::FromStr,
};

use avalanche_ai_approval::AddressNames;
use avalanche_ai_chain::Network;
use avalanche_ai_types::{
    Address, AvaxAddress, IdKind, Problem, Result, parse_address, serde_as_text,
    split_chain_prefix,
    text::{quoted, suggest},
};

/// The name of the operator's default account.
pub const MY_WALLET: &str = "my wallet";

/// What an account of the operator's is called when it is not "my wallet".
const OWN_ACCOUNT: &str = "my account";

/// An address on either side of Avalanche.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// On the C-Chain or an L1.
    Evm(Address),
    /// On the P- and X-Chains.
    Avax(AvaxAddress),
}

impl Location {
    /// The EVM address, or an error that says why a P- or X-Chain one will not do.
    pub fn evm(self) -> Result<Address> {
        match self {
            Self::Evm(address) => Ok(address),
            Self::Avax(address) => parse_address(&address.to_string()),
        }
    }

    /// The P- or X-Chain address, or an error that says why an EVM one will not do.
    pub fn avax(self) -> Result<AvaxAddress> {
        match self {
            Self::Evm(address) => address.to_string().parse(),
            Self::Avax(address) => Ok(address),
        }
    }
}

impl FromStr for Location {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        match split_chain_prefix(text) {
            (None, _) if looks_like_bech32(text) => text.parse().map(Self::Avax),
            // A location is tied to no network, so only Avalanche's own prefix can be dropped.
            (Some(prefix), _) if !prefix.eq_ignore_ascii_case("avax") => Err(Problem::input(
                "wrong-network",
                format!("{} is marked as an address of the chain {}", quoted(text), quoted(prefix)),
                "If the address is right for Avalanche too, leave the prefix out.",
            )),
            (_, address) => parse_address(address).map(Self::Evm),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Evm(address) => address.fmt(f),
            Self::Avax(address) => address.fmt(f),
        }
    }
}

serde_as_text!(Location);

fn looks_like_bech32(text: &str) -> bool {
    let text = text.trim().to_ascii_lowercase();
    let body =
        ["p-", "x-", "c-"].iter().find_map(|chain| text.strip_prefix(chain)).unwrap_or(&text);
    body.len() > 20 && ["avax1", "fuji1", "local1", "custom1"].iter().any(|it| body.starts_with(it))
}

/// A tool argument that gives an address, or a name for one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Account {
    /// The address itself.
    At(Location),
    /// An address behind the EIP-3770 prefix of the only chain on which it holds: `avax:0x…`.
    Prefixed(String, Address),
    /// A name to look up.
    Named(String),
}

impl Account {
    /// The operator's default account.
    pub fn mine() -> Self {
        Self::Named(MY_WALLET.to_owned())
    }
}

impl FromStr for Account {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let (prefix, text) = split_chain_prefix(text);
        if let Some(prefix) = prefix {
            return Ok(Self::Prefixed(prefix.to_owned(), parse_address(text)?));
        }
        let hex = text.starts_with("0x") || text.starts_with("0X");
        let bare_hex = text.len() >= 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if text.is_empty() || hex || bare_hex || looks_like_bech32(text) {
            text.parse().map(Self::At)
        } else if ["me", "my account", "my address"].iter().any(|it| it.eq_ignore_ascii_case(text))
        {
            Ok(Self::mine())
        } else {
            Ok(Self::Named(text.to_owned()))
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(location) => location.fmt(f),
            Self::Prefixed(prefix, address) => write!(f, "{prefix}:{address}"),
            Self::Named(name) => f.write_str(name),
        }
    }
}

serde_as_text!(Account);

/// Where a name comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameSource {
    /// One of the operator's own accounts.
    OwnAccount,
    /// The address book.
    AddressBook,
    /// A label that the operator asked to have remembered.
    Memory,
    /// A contract that was deployed from here, under a name that a model could have chosen.
    Deployment,
    /// A deployment file of the project in the working directory, which a tool could have written.
    Repository,
}

impl NameSource {
    /// Whether the operator gave the name, so that it comes before any other.
    pub fn is_operators(self) -> bool {
        !matches!(self, Self::Deployment | Self::Repository)
    }
}

/// A name for an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// The name, matched in any letter case.
    pub name: String,
    /// What it stands for.
    pub location: Location,
    /// The only chain on which it holds, if there is one.
    pub chain_id: Option<u64>,
    /// Who gave it.
    pub source: NameSource,
}

impl Name {
    fn holds_on(&self, chain_id: u64) -> bool {
        self.chain_id.is_none_or(|only| only == chain_id)
    }
}

/// The names that a task can use. Of two equal names, the earlier wins.
#[derive(Clone, Debug, Default)]
pub struct Directory {
    names: Vec<Name>,
    /// The places in `names`, by name in lower case. A payment file looks up one for each row.
    places: HashMap<String, Vec<usize>>,
    dispute: Option<Problem>,
}

impl Directory {
    /// A directory of `names`, in that order.
    pub fn new(names: Vec<Name>) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        for (place, name) in names.iter().enumerate() {
            places.entry(name.name.to_lowercase()).or_default().push(place);
        }
        Self { names, places, dispute: None }
    }

    /// Notes why its names cannot be trusted with money, if there is a reason.
    #[must_use]
    pub fn disputed(self, dispute: Option<Problem>) -> Self {
        Self { dispute, ..self }
    }

    /// Fails if its names are not those that the operator gave.
    pub fn check_undisputed(&self) -> Result<()> {
        self.dispute.clone().map_or(Ok(()), Err)
    }

    /// Every name, whatever its chain.
    pub fn names(&self) -> &[Name] {
        &self.names
    }

    /// The names that hold on a chain.
    pub fn on(&self, chain_id: u64) -> impl Iterator<Item = &Name> {
        self.names.iter().filter(move |name| name.holds_on(chain_id))
    }

    /// The entries for a name, in any letter case, that hold on a chain.
    pub fn called(&self, name: &str, chain_id: u64) -> impl Iterator<Item = &Name> {
        let places = self.places.get(&name.to_lowercase()).into_iter().flatten();
        places.filter_map(|&place| self.names.get(place)).filter(move |it| it.holds_on(chain_id))
    }

    /// Every EVM address that has a name.
    pub fn addresses(&self) -> Vec<Address> {
        self.names.iter().filter_map(|name| name.location.evm().ok()).collect()
    }

    /// The names that can be trusted on a network: the registry's, and then the operator's. Those of
    /// deployments are left out, since a tool or a model could have chosen them.
    pub fn address_names(&self, network: &Network) -> AddressNames {
        let registry = network.registry();
        let tokens = registry.tokens().map(|it| (it.symbol.as_str(), it.address));
        let listed = tokens.chain(registry.contracts()).map(|(name, at)| (at, name.to_owned()));
        let trusted = || self.on(network.chain_id()).filter(|it| it.source.is_operators());
        // A name that an earlier entry has taken means another address.
        let given = trusted().filter_map(|Name { name, location, .. }| {
            let (address, account) = (location.evm().ok()?, name.parse().ok()?);
            let means = matches!(account, Account::Named(_))
                && self.address(&account, network).is_ok_and(|it| it == address);
            means.then(|| (address, name.clone()))
        });
        let own = trusted().filter(|it| it.source == NameSource::OwnAccount);
        let own = own.filter_map(|it| Some((it.location.evm().ok()?, OWN_ACCOUNT.to_owned())));
        listed.chain(given).chain(own).collect()
    }

    /// The EVM address of an account.
    pub fn address(&self, account: &Account, network: &Network) -> Result<Address> {
        self.pick(account, network, Location::evm)
    }

    /// The address of an account on the `side` that is wanted.
    pub fn pick<T>(
        &self,
        account: &Account,
        network: &Network,
        side: fn(Location) -> Result<T>,
    ) -> Result<T> {
        let sides = self.locate(account, network)?.into_iter().map(side);
        sides.reduce(Result::or).unwrap_or_else(|| Err(Problem::internal("a name has no address")))
    }

    /// The addresses that an account stands for. A name can have one on each side.
    pub fn locate(&self, account: &Account, network: &Network) -> Result<Vec<Location>> {
        let chain_id = network.chain_id();
        let wanted = match account {
            Account::At(location) => return Ok(vec![*location]),
            Account::Prefixed(prefix, address) => {
                return network.check_prefix(prefix).map(|()| vec![Location::Evm(*address)]);
            }
            Account::Named(wanted) => wanted,
        };
        let mut called = self.called(wanted, chain_id).peekable();
        // A deployment is never one more address of a name that something before it has.
        let found: Vec<Location> = match called.next_if(|it| !it.source.is_operators()) {
            Some(deployed) => vec![deployed.location],
            None => called.filter(|it| it.source.is_operators()).map(|it| it.location).collect(),
        };
        if !found.is_empty() {
            Ok(found)
        } else if wanted.eq_ignore_ascii_case(MY_WALLET) {
            Err(Problem::input(
                "no-account",
                "no default account is set, so \"my wallet\" means nothing yet",
                "Give the address, or set it once: avalanche-ai context set account 0x…. With no \
                 account yet, `avalanche-ai signer new` makes one.",
            ))
        } else if let Some(kind) = IdKind::of(wanted) {
            Err(kind.instead_of("an address or a known name", wanted))
        } else {
            let names: BTreeSet<_> =
                self.on(chain_id).map(|it| it.name.as_str()).take(50).collect();
            let known = suggest(wanted, names);
            Err(Problem::input(
                "unknown-name",
                format!("{} is neither an address nor a known name", quoted(wanted)),
                format!("{known} Add one with: avalanche-ai contacts add NAME 0x…"),
            ))
        }
    }
}
