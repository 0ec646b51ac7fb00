//! The tools that exist.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use avalanche_ai_evidence::Output;
use avalanche_ai_rails::evm::{Done, Options};
use avalanche_ai_types::{
    Problem, Result,
    text::{quoted, suggest},
};
use serde_json::{Map, Value};

use crate::{
    arguments,
    external::{self, External},
    info::{EXTERNAL, ToolInfo},
    parsed::{Bound, Parsed},
    schema,
    spec::Reach,
    spoken,
    tool::{LocalTool, Permit, ReadTool, Tool, WriteTool},
};

type Parser = Box<dyn Fn(&ToolInfo, &Map<String, Value>) -> Result<Parsed> + Send + Sync>;

pub(crate) struct Entry {
    pub(crate) info: ToolInfo,
    /// What a chain write adds to the account of what was done.
    pub(crate) report: fn(&Done, Output) -> Output,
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
        self.entries.insert(info.name.clone(), Entry { info, report: |_, output| output, parser });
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
            let (options, own): (Map<_, _>, Map<_, _>) =
                given.clone().into_iter().partition(|(name, _)| Options::NAMES.contains(&&**name));
            let call = Bound(Arc::clone(&tool), arguments::parse(info, &own)?);
            Ok(Parsed::Chain(Box::new(call), arguments::parse(info, &options)?))
        });
        let make_schema = schema::of_both::<T::Args, Options>;
        let info = ToolInfo { make_schema, ..info_of::<T>(self.name) };
        self.catalog.entries.insert(info.name.clone(), Entry { info, report: T::report, parser });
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
        let info = info_of::<T>(self.name);
        self.catalog
            .entries
            .insert(info.name.clone(), Entry { info, report: |_, output| output, parser });
        self
    }
}

fn info_of<T: Tool>(group: &str) -> ToolInfo {
    ToolInfo {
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
