//! A tool together with its parsed arguments, whatever their types.

use std::sync::Arc;

use avalanche_ai_evidence::Output;
use avalanche_ai_rails::evm::{Options, Proposal};
use avalanche_ai_types::{Address, Result};
use futures::future::BoxFuture;

use crate::{
    context::Context,
    tool::{LocalTool, Permit, Preview, Tool, WriteTool},
};

type Running<T> = BoxFuture<'static, Result<T>>;

/// A read tool with its arguments.
pub(crate) type Read = Box<dyn FnOnce(Context) -> BoxFuture<'static, Result<Output>> + Send>;

/// A call whose arguments have been parsed. It runs when the gate gives it a context.
pub(crate) enum Parsed {
    Read(Read),
    Chain(Box<dyn ChainCall>, Options),
    Local(Box<dyn LocalCall>),
}

pub(crate) struct Bound<T: Tool>(pub(crate) Arc<T>, pub(crate) T::Args);

pub(crate) trait ChainCall: Send {
    fn prepare(self: Box<Self>, context: Context, from: Address) -> Running<Proposal>;
    fn reads_file(&self) -> bool;
}

impl<T: WriteTool> ChainCall for Bound<T> {
    fn prepare(self: Box<Self>, context: Context, from: Address) -> Running<Proposal> {
        Box::pin(async move { self.0.prepare(Permit::new(self.1, context), from).await })
    }

    fn reads_file(&self) -> bool {
        T::reads_file(&self.1)
    }
}

pub(crate) trait LocalCall: Send {
    fn preview(self: Box<Self>, context: Context) -> Running<Preview>;
    fn run(self: Box<Self>, context: Context) -> Running<Output>;
}

impl<T: LocalTool> LocalCall for Bound<T> {
    fn preview(self: Box<Self>, context: Context) -> Running<Preview> {
        Box::pin(async move { self.0.preview(Permit::new(self.1, context)).await })
    }

    fn run(self: Box<Self>, context: Context) -> Running<Output> {
        Box::pin(async move { self.0.run(Permit::new(self.1, context)).await })
    }
}
