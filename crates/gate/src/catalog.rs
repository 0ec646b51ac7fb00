//! The tools that exist, and which of them a domain may call.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use avalanche_ai_types::{
    Capability, Problem, Result, Risk,
    text::{quoted, suggest},
};
use avalanche_ai_words::grammar;
use futures::future::BoxFuture;
use serde_json::{Map, Value};

use crate::{
    Context, External, LocalTool, Output, Permit, Reach, ReadTool, Tool, WriteTool, arguments,
    external, schema, spoken,
    write::{
        bound::{Bound, ChainCall, LocalCall},
        tool::Common,
    },
};

/// An external tool's group is this and its domain's id.
const EXTERNAL: &str = "external/";

/// A tool's public face.
#[derive(Debug)]
pub struct ToolInfo {
    /// The name that callers use.
    pub name: String,
    /// The group by which masks can name it, as in `treasury/*`.
    pub group: String,
    /// The question that it answers.
    pub description: String,
    /// Everything that it may need.
    pub capabilities: Vec<Capability>,
    /// Its declared risk.
    pub risk: Risk,
    /// Whether it takes a `network`.
    pub reach: Reach,
    /// How people ask for it in words. None for an external tool.
    pub forms: Option<grammar::Entry>,
    // Made on first use: a process that calls one tool should not pay for all the schemas.
    schema: OnceLock<Value>,
    make_schema: fn(Reach) -> Value,
}

impl ToolInfo {
    fn of<T: Tool>(group: &str) -> Self {
        Self {
            name: T::SPEC.name.to_owned(),
            group: group.to_owned(),
            description: T::SPEC.description.to_owned(),
            capabilities: T::SPEC.capabilities.to_vec(),
            risk: T::SPEC.risk,
            reach: T::SPEC.reach,
            forms: Some(spoken::entry::<T>()),
            schema: OnceLock::new(),
            make_schema: schema::of::<T::Args>,
        }
    }

    /// The arguments' JSON Schema: one self-contained object, as strict clients want it.
    pub fn schema(&self) -> &Value {
        self.schema.get_or_init(|| (self.make_schema)(self.reach))
    }

    /// Whether it can change nothing.
    pub fn is_read_only(&self) -> bool {
        Risk::of(self.capabilities.iter().copied()) == Risk::Low
    }

    /// Whether it makes transactions.
    pub fn is_chain_write(&self) -> bool {
        self.capabilities.contains(&Capability::TxPrepare)
    }

    /// Removes each optional argument that is `""`, which is how many models leave one out, and
    /// gives their names. An external tool's own server says what that means to it.
    pub fn take_empty(&self, arguments: &mut Value) -> Vec<String> {
        let Some(given) = arguments.as_object_mut().filter(|_| !self.group.starts_with(EXTERNAL))
        else {
            return Vec::new();
        };
        let empty = given.iter().filter(|(_, value)| *value == "").map(|(name, _)| name.clone());
        let names: Vec<_> = empty.filter(|it| schema::is_optional(self.schema(), it)).collect();
        given.retain(|name, _| !names.contains(name));
        names
    }

    /// The call as it is typed on the command line, with optional arguments in brackets.
    pub fn usage(&self) -> String {
        schema::usage(&self.name, self.schema())
    }
}

/// A read tool with its arguments.
pub(crate) type Read = Box<dyn FnOnce(Context) -> BoxFuture<'static, Result<Output>> + Send>;

/// A call whose arguments have been parsed. It runs when the gate gives it a context.
pub(crate) enum Parsed {
    Read(Read),
    Chain(Box<dyn ChainCall>, Common),
    Local(Box<dyn LocalCall>),
}

type Parser = Box<dyn Fn(&ToolInfo, &Map<String, Value>) -> Result<Parsed> + Send + Sync>;

pub(crate) struct Entry {
    pub(crate) info: ToolInfo,
    parser: Parser,
}

impl Entry {
    pub(crate) fn parse(&self, arguments: &Map<String, Value>) -> Result<Parsed> {
        (self.parser)(&self.info, arguments)
    }
}

/// Every tool that can be called.
#[derive(Default)]
pub struct Catalog {
    entries: BTreeMap<String, Entry>,
}

impl Catalog {
    /// Starts adding tools to a group.
    pub fn group(&mut self, name: &'static str) -> Group<'_> {
        Group { catalog: self, name }
    }

    /// Adds a tool of an external server.
    pub fn external(&mut self, tool: External) {
        let info = ToolInfo {
            name: tool.name.clone(),
            group: format!("{EXTERNAL}{}", tool.domain),
            description: format!(
                "(From the external server {}.) {}",
                tool.server, tool.description
            ),
            capabilities: tool.capabilities.clone(),
            risk: tool.risk,
            reach: Reach::Offline,
            forms: None,
            schema: tool.schema.clone().into(),
            make_schema: |_| Value::Null,
        };
        let tool = Arc::new(tool);
        let parser: Parser = Box::new(move |info, given| {
            Ok(external::bind(
                Arc::clone(&tool),
                arguments::coerce_all(info, given),
                info.is_read_only(),
            ))
        });
        self.entries.insert(info.name.clone(), Entry { info, parser });
    }

    /// The tools, by name.
    pub fn tools(&self) -> impl Iterator<Item = &ToolInfo> {
        self.entries.values().map(|entry| &entry.info)
    }

    /// The tool of this name.
    pub fn tool(&self, name: &str) -> Result<&ToolInfo> {
        self.entry(name).map(|entry| &entry.info)
    }

    pub(crate) fn entry(&self, name: &str) -> Result<&Entry> {
        self.entries.get(name).ok_or_else(|| {
            let hint = suggest(name, self.entries.keys().map(String::as_str));
            Problem::input("unknown-tool", format!("there is no tool {}", quoted(name)), hint)
        })
    }
}

/// Adds tools to one group of a [`Catalog`].
pub struct Group<'a> {
    catalog: &'a mut Catalog,
    name: &'static str,
}

impl Group<'_> {
    /// Adds a tool that changes nothing.
    pub fn read<T: ReadTool>(&mut self, tool: T) -> &mut Self {
        self.add(tool, |tool, args| {
            Parsed::Read(Box::new(|context| {
                Box::pin(async move { tool.run(Permit::new(args, context)).await })
            }))
        })
    }

    /// Adds a tool that writes to a chain.
    pub fn write<T: WriteTool>(&mut self, tool: T) -> &mut Self {
        let tool = Arc::new(tool);
        let parser: Parser = Box::new(move |info, given| {
            let (common, own): (Map<_, _>, Map<_, _>) =
                given.clone().into_iter().partition(|(name, _)| Common::NAMES.contains(&&**name));
            let call = Bound(Arc::clone(&tool), arguments::parse(info, &own)?);
            Ok(Parsed::Chain(Box::new(call), arguments::parse(info, &common)?))
        });
        let make_schema = schema::of_both::<T::Args, Common>;
        let info = ToolInfo { make_schema, ..ToolInfo::of::<T>(self.name) };
        self.catalog.entries.insert(info.name.clone(), Entry { info, parser });
        self
    }

    /// Adds a tool that writes a file or runs a program.
    pub fn local<T: LocalTool>(&mut self, tool: T) -> &mut Self {
        self.add(tool, |tool, args| Parsed::Local(Box::new(Bound(tool, args))))
    }

    fn add<T: Tool>(&mut self, tool: T, bind: fn(Arc<T>, T::Args) -> Parsed) -> &mut Self {
        let tool = Arc::new(tool);
        let parser: Parser = Box::new(move |info, given| {
            Ok(bind(Arc::clone(&tool), arguments::parse(info, given)?))
        });
        let info = ToolInfo::of::<T>(self.name);
        self.catalog.entries.insert(info.name.clone(), Entry { info, parser });
        self
    }
}

/// The tools that one domain may call.
#[derive(Clone, Debug)]
pub struct Mask {
    /// The domain's id.
    pub domain: String,
    /// The most that its tools may need.
    pub ceiling: Vec<Capability>,
    /// Tool names, and groups such as `basic/*`.
    pub allow: Vec<String>,
    /// Exceptions to `allow`, in the same form.
    pub deny: Vec<String>,
}

impl Mask {
    /// Whether the domain may call the tool.
    pub fn admits(&self, tool: &ToolInfo) -> bool {
        let listed = |list: &[String]| list.iter().any(|pattern| Self::names(pattern, tool));
        let given_to_it = tool.group.strip_prefix(EXTERNAL) == Some(&self.domain);
        (given_to_it || listed(&self.allow))
            && !listed(&self.deny)
            && tool.capabilities.iter().all(|needed| self.ceiling.contains(needed))
    }

    /// Whether an entry of `allow` or `deny` stands for the tool.
    pub fn names(pattern: &str, tool: &ToolInfo) -> bool {
        pattern.strip_suffix("/*").map_or(pattern == tool.name, |group| group == tool.group)
    }
}
