//! Domains: descriptors that say what a part of the agent knows and which tools it may call.

use std::{collections::BTreeMap, fmt, fs, io, path::Path, sync::OnceLock};

use avalanche_ai_types::{
    Capability, Problem, Result, Risk,
    text::{one_line, quoted, suggest, toml_hint},
};
use avalanche_ai_words::Phrase;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, value::MapAccessDeserializer, value::SeqAccessDeserializer},
};
use toml::Spanned;

const BUILT_IN: [&str; 7] = [
    include_str!("../domains/developer.toml"),
    include_str!("../domains/analytics.toml"),
    include_str!("../domains/security.toml"),
    include_str!("../domains/defi.toml"),
    include_str!("../domains/validator.toml"),
    include_str!("../domains/l1.toml"),
    include_str!("../domains/treasury.toml"),
];
const BASIC_TOOLS: &str = "basic/*";
const MAX_DESCRIPTOR_BYTES: u64 = 256 * 1024;
/// The weight of keywords in a plain list. Whoever adds a domain wants its words to lead there.
const LISTED_WEIGHT: u8 = 12;

/// One field of work.
#[derive(Clone, Debug, Serialize)]
pub struct Domain {
    /// Its name in plans, policy and `--domain`.
    pub id: String,
    /// What it covers, in a few words.
    pub title: String,
    /// What the model is told about the field.
    pub prompt: String,
    /// The most that its tools may need: a ceiling, not a request.
    pub capabilities: Vec<Capability>,
    /// At least the risk of `capabilities`.
    pub risk: Risk,
    /// The tools that it may call, by name or as a group such as `treasury/*`.
    pub allow: Vec<String>,
    /// Exceptions to `allow`, in the same form.
    pub deny: Vec<String>,
    /// Objectives that it handles.
    pub examples: Vec<String>,
    /// The phrases that lead to it, each with its weight.
    pub keywords: BTreeMap<String, u8>,
    /// Stemmed on first use, since most commands never route.
    #[serde(skip)]
    phrases: OnceLock<Vec<Option<Phrase>>>,
}

impl Domain {
    /// Each keyword as written, as a phrase, and its weight.
    pub(crate) fn phrases(&self) -> impl Iterator<Item = (&str, &Phrase, u8)> {
        let read = || self.keywords.keys().map(|keyword| Phrase::new(keyword).ok()).collect();
        let pairs = self.keywords.iter().zip(self.phrases.get_or_init(read));
        pairs.filter_map(|((text, weight), phrase)| Some((&**text, phrase.as_ref()?, *weight)))
    }
}

/// The built-in domains and the operator's own.
#[derive(Clone, Debug)]
pub struct Domains(Vec<Domain>);

impl Domains {
    pub(crate) fn is_built_in(&self, id: &str) -> bool {
        self.iter().take(BUILT_IN.len()).any(|domain| domain.id == id)
    }

    /// The built-in domains, and one for each `*.toml` in `dir`, which need not exist.
    pub fn load(dir: &Path) -> Result<Self> {
        let built_in = BUILT_IN.iter().map(|text| Ok(Descriptor::parse(text)?.into_domain()));
        let mut domains = Self(built_in.collect::<Result<_>>()?);
        let entries = match fs::read_dir(dir) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(domains),
            entries => entries.and_then(|it| it.map(|entry| Ok(entry?.path())).collect()),
        };
        let mut paths: Vec<_> = entries.map_err(|error| unreadable(&error).at(dir.display()))?;
        paths.sort();
        for path in paths.iter().filter(|path| is_descriptor(path)) {
            let domain = domains.read(path).map_err(|problem| problem.at(path.display()))?;
            domains.0.push(domain);
        }
        Ok(domains)
    }

    /// The domain called `id`, in any letter case.
    pub fn get(&self, id: &str) -> Result<&Domain> {
        self.iter().find(|domain| domain.id.eq_ignore_ascii_case(id)).ok_or_else(|| {
            let hint = suggest(id, self.iter().map(|domain| domain.id.as_str()));
            Problem::input("unknown-domain", format!("there is no domain {}", quoted(id)), hint)
        })
    }

    /// The built-in domains, and then the operator's by file name.
    pub fn iter(&self) -> impl Iterator<Item = &Domain> {
        self.0.iter()
    }

    fn read(&self, path: &Path) -> Result<Domain> {
        let size = fs::metadata(path).map_err(|error| unreadable(&error))?.len();
        if size > MAX_DESCRIPTOR_BYTES {
            let message = format!("it has {size} bytes, and the limit is {MAX_DESCRIPTOR_BYTES}");
            return Err(bad(message, "Shorten its prompt or its keywords."));
        }
        let text = fs::read_to_string(path).map_err(|error| unreadable(&error))?;
        let descriptor = Descriptor::parse(&text)?;
        descriptor.check(&text, self)?;
        Ok(descriptor.into_domain())
    }
}

/// Editors and file managers leave hidden companions, such as `._payroll.toml`.
fn is_descriptor(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
}

/// A descriptor as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Descriptor {
    id: Spanned<String>,
    title: String,
    prompt: String,
    #[serde(default = "reading")]
    capabilities: Vec<Capability>,
    risk: Option<Spanned<Risk>>,
    #[serde(default)]
    allow: Vec<String>,
    #[serde(default)]
    deny: Vec<String>,
    #[serde(default)]
    examples: Vec<String>,
    #[serde(deserialize_with = "keywords")]
    keywords: Keywords,
}

type Keywords = BTreeMap<u8, Vec<Spanned<String>>>;

fn reading() -> Vec<Capability> {
    vec![Capability::ChainRead]
}

impl Descriptor {
    fn parse(text: &str) -> Result<Self> {
        toml::from_str(text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let hint = toml_hint(text, offset).unwrap_or("Correct the descriptor, or remove it.");
            on_line(bad(one_line(error.message()), hint), text, offset)
        })
    }

    fn check(&self, text: &str, others: &Domains) -> Result<()> {
        let id = self.id.get_ref();
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        if id.is_empty() || !id.chars().all(is_plain) {
            let hint = "Use lower-case letters, digits, `-` and `_`.";
            let problem = bad(format!("{} is not an id", quoted(id)), hint);
            return Err(on_line(problem, text, self.id.span().start));
        }
        if others.get(id).is_ok() {
            let problem = bad(format!("there is already a domain `{id}`"), "Choose another id.");
            return Err(on_line(problem, text, self.id.span().start));
        }
        let least = Risk::of(self.capabilities.iter().copied());
        if let Some(risk) = self.risk.as_ref().filter(|risk| *risk.get_ref() < least) {
            let message = format!("its capabilities have {least} risk, not {}", risk.get_ref());
            let problem = bad(message, "Raise `risk`, or leave it out.");
            return Err(on_line(problem, text, risk.span().start));
        }
        self.keywords.values().flatten().try_for_each(|keyword| {
            Phrase::new(keyword.get_ref())
                .map(drop)
                .map_err(|it| on_line(bad(it.message, it.hint), text, keyword.span().start))
        })
    }

    fn into_domain(mut self) -> Domain {
        if !self.allow.iter().any(|entry| entry == BASIC_TOOLS) {
            self.allow.insert(0, BASIC_TOOLS.to_owned());
        }
        let weighed = self.keywords.into_iter().flat_map(|(weight, keywords)| {
            keywords.into_iter().map(move |keyword| (keyword.into_inner(), weight))
        });
        Domain {
            id: self.id.into_inner(),
            title: self.title,
            prompt: self.prompt.trim().replace("\r\n", "\n"),
            risk: self.risk.map_or(Risk::of(self.capabilities.clone()), Spanned::into_inner),
            capabilities: self.capabilities,
            allow: self.allow,
            deny: self.deny,
            examples: self.examples,
            keywords: weighed.collect(),
            phrases: OnceLock::new(),
        }
    }
}

/// Reads a list, or a table of lists by weight. An untagged enum would lose the lines.
fn keywords<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Keywords, D::Error> {
    struct ListOrTable;

    impl<'de> de::Visitor<'de> for ListOrTable {
        type Value = Keywords;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of phrases, or a table of such lists by weight")
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Keywords, A::Error> {
            Ok([(LISTED_WEIGHT, Vec::deserialize(SeqAccessDeserializer::new(list))?)].into())
        }

        fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Keywords, A::Error> {
            Keywords::deserialize(MapAccessDeserializer::new(table))
        }
    }

    deserializer.deserialize_any(ListOrTable)
}

fn bad(message: impl Into<String>, hint: impl Into<String>) -> Problem {
    Problem::input("bad-domain", message, hint)
}

fn unreadable(error: &io::Error) -> Problem {
    bad(format!("it cannot be read: {error}"), "A descriptor is a readable file in UTF-8.")
}

fn on_line(problem: Problem, text: &str, offset: usize) -> Problem {
    let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
    problem.at(format!("line {line}"))
}
