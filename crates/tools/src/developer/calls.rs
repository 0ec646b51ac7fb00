//! From a call as people write it, such as `mint(0x…, 5)`, to a tool's `function` and `args`.

use avalanche_ai_chain::abi::split_list;
use avalanche_ai_words::{
    Call,
    grammar::{Arguments, Built, Lack, Roles},
};
use serde_json::Value;

use super::abi_codec::is_declaration;

/// The argument by which `contract_send` tells the planner that "call" may only mean "read".
pub const MAY_ONLY_READ: &str = "_may_read";

/// `arguments` with the function that was `said`, and its arguments if it has any.
pub(crate) fn with_call(mut arguments: Arguments, said: &str) -> Result<Arguments, Lack> {
    let call = Call::new(said);
    let values = split_list(&call.arguments.join(","));
    if values.is_empty() {
        arguments.insert("function".into(), said.into());
    } else if is_declaration(said) {
        let hint = format!("Put the values between the parentheses, as in {}(5).", call.name);
        return Err(Lack::refusal(
            format!("{said} gives the types of its arguments, and no values"),
            hint,
        ));
    } else {
        arguments.extend([("function".into(), call.name.into()), ("args".into(), values.into())]);
    }
    Ok(arguments)
}

/// The values in "with the arguments a, b and c".
pub(super) fn listed(roles: &Roles) -> Vec<Value> {
    split_list(roles.one("_listed").unwrap_or_default())
}

fn given_twice() -> Lack {
    Lack::refusal("it gives the arguments twice", "Give them once, between the parentheses.")
}

pub(super) fn sending(roles: Roles) -> Built {
    let mut call = roles.arguments(&[]);
    match roles.one("_call") {
        Some(said) if roles.has("_listed") && (is_declaration(said) || !said.contains('(')) => {
            call.extend([("function".into(), said.into()), ("args".into(), listed(&roles).into())]);
        }
        _ if roles.has("_listed") => return Err(given_twice()),
        Some(said) => call = with_call(call, said)?,
        None => {}
    }
    if roles.has(MAY_ONLY_READ) {
        call.insert(MAY_ONLY_READ.into(), true.into());
    }
    Ok(vec![call])
}

pub(super) fn deployment(roles: Roles) -> Built {
    let (mut arguments, call) = (roles.arguments(&[]), roles.one("_call").map(Call::new));
    let mut values =
        call.as_ref().map(|it| split_list(&it.arguments.join(","))).unwrap_or_default();
    if roles.has("_listed") && !std::mem::replace(&mut values, listed(&roles)).is_empty() {
        return Err(given_twice());
    }
    let mut names = call.map(|it| it.name).into_iter().chain(roles.one("_name"));
    let name = names.next();
    let artifact = match (roles.one("_file"), name) {
        _ if names.any(|other| Some(other) != name) => None,
        (Some(file), Some(name)) if !file.contains(name) && file.ends_with(".sol") => {
            Some(format!("{file}:{name}"))
        }
        (Some(file), name) => name.is_none_or(|name| file.contains(name)).then(|| file.to_owned()),
        (None, name) => name.map(str::to_owned),
    };
    match artifact {
        Some(artifact) => drop(arguments.insert("artifact".into(), artifact.into())),
        None if name.is_some() => {
            return Err(Lack::refusal("it names two contracts", "Deploy one at a time."));
        }
        None => {}
    }
    if !values.is_empty() {
        arguments.insert("args".into(), values.into());
    }
    Ok(vec![arguments])
}
