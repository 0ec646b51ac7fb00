//! The route table. One entry gives the router its handler and role, and the document its
//! operation, whose schemas are those of the handler's own arguments and result.

use std::sync::Arc;

use avalanche_ai_runtime::config::Role;
use axum::{
    Router,
    extract::Request,
    handler::Handler,
    http::Method,
    middleware::{Next, from_fn},
    response::IntoResponse,
    routing::{MethodFilter, MethodRouter, on},
};
use serde_json::Value;

use super::{
    Shared,
    client::Client,
    openapi::{Document, Operation},
    refusal::Reply,
};

/// An argument or a result of a handler.
pub(super) trait Documented {
    /// Adds what it takes from a request, or puts in a response.
    fn describe(_: &mut Operation<'_>) {}
}

/// A handler whose arguments and result are all [`Documented`]. `T` is as in axum's [`Handler`].
pub(super) trait Signature<T> {
    fn describe(operation: &mut Operation<'_>);
}

macro_rules! signature {
    ($($argument:ident),+) => {
        impl<F, Work, Out, Via, $($argument),+> Signature<(Via, $($argument,)+)> for F
        where
            F: FnOnce($($argument),+) -> Work,
            Work: Future<Output = Reply<Out>>,
            Out: Documented,
            $($argument: Documented,)+
        {
            fn describe(operation: &mut Operation<'_>) {
                $($argument::describe(operation);)+
                Out::describe(operation);
            }
        }
    };
}

signature!(A);
signature!(A, B);
signature!(A, B, C);
signature!(A, B, C, D);
signature!(A, B, C, D, E);

/// All of a route but its handler.
pub(super) struct Route {
    pub(super) method: Method,
    filter: MethodFilter,
    pub(super) path: &'static str,
    /// The operation's id, which also names it in logs and metrics.
    pub(super) name: &'static str,
    pub(super) summary: &'static str,
    /// None needs no token.
    pub(super) role: Option<Role>,
}

macro_rules! methods {
    ($($function:ident $method:ident $role:ident,)+) => {$(
        pub(super) fn $function(path: &'static str, name: &'static str, summary: &'static str) -> Route {
            let (method, filter) = (Method::$method, MethodFilter::$method);
            Route { method, filter, path, name, summary, role: Some(Role::$role) }
        }
    )+};
}

// Unless a route says otherwise, reading is for viewers and all else for operators.
methods! {
    get GET Viewer,
    post POST Operator,
    put PUT Operator,
    delete DELETE Operator,
}

impl Route {
    pub(super) fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    pub(super) fn without_token(self) -> Self {
        Self { role: None, ..self }
    }
}

/// In a response's extensions: the name of the route that gave it.
#[derive(Clone, Copy)]
pub(super) struct RouteName(pub(super) &'static str);

type Routes = Router<Arc<Shared>>;

/// Every route.
#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
}

struct Entry {
    route: Route,
    service: MethodRouter<Arc<Shared>>,
    describe: fn(&mut Operation<'_>),
}

impl Table {
    pub(super) fn add<H, T>(&mut self, route: Route, handler: H)
    where
        H: Handler<T, Arc<Shared>> + Signature<T>,
        T: 'static,
    {
        let service = on(route.filter, handler);
        self.entries.push(Entry { route, service, describe: H::describe });
    }

    /// The routes that need no token, and those that must sit behind authentication.
    pub(super) fn into_routers(self) -> (Routes, Routes) {
        let (mut open, mut guarded) = (Router::new(), Router::new());
        for Entry { route: Route { path, name, role, .. }, service, .. } in self.entries {
            let service =
                service.route_layer(from_fn(move |request: Request, next: Next| async move {
                    let admitted =
                        role.map_or(Ok(()), |role| Client::of(request.extensions())?.need(role));
                    let mut response = match admitted {
                        Ok(()) => next.run(request).await,
                        Err(refusal) => refusal.into_response(),
                    };
                    response.extensions_mut().insert(RouteName(name));
                    response
                }));
            match role {
                Some(_) => guarded = guarded.route(path, service),
                None => open = open.route(path, service),
            }
        }
        (open, guarded)
    }

    /// The OpenAPI document.
    pub(super) fn document(&self) -> Value {
        let mut document = Document::default();
        self.entries.iter().for_each(|entry| document.add(&entry.route, entry.describe));
        document.finish()
    }
}
