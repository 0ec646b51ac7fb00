//! From readings to the calls of each step, and the words that open the answer.

use std::collections::VecDeque;

use avalanche_ai_evidence::record::PlanStep;
use avalanche_ai_gate::{Account, Location, MY_WALLET, Reach, ToolInfo};
use avalanche_ai_model::ToolCall;
use avalanche_ai_tools::MAY_ONLY_READ;
use avalanche_ai_types::{
    Problem, Result,
    text::{one_line, shorten},
};
use avalanche_ai_words::grammar::{Arguments, Reading};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Planner, errands, refusals};

/// How the id ends of a call that is made only if the read before it showed that its function
/// changes something. "Call f()" is an order for some functions, and a question for others.
pub(crate) const IF_IT_WRITES: &str = "_if_it_writes";
const MAX_UNDERSTOOD_CHARS: usize = 600;

/// What the planner does for one objective.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Script {
    /// How the objective was understood.
    pub(crate) opening: String,
    /// The steps that have not begun, each with its domain.
    pub(crate) steps: VecDeque<(PlanStep, Vec<ToolCall>)>,
    /// What is said after the tools' answers.
    pub(crate) closing: String,
    /// Why one of several questions is not answered.
    pub(crate) lack: Option<Problem>,
}

impl Planner<'_> {
    pub(super) fn script(&self, readings: &[&Reading]) -> Result<Script> {
        let (mut script, mut calls) = (Script::default(), Vec::new());
        for reading in readings {
            match &reading.calls {
                Ok(all) => calls
                    .extend(all.iter().flat_map(|call| errands::calls(reading.entry.name, call))),
                Err(lack) => {
                    script.lack =
                        script.lack.or(Some(self.problem(lack, "one question was not answered")))
                }
            }
            script.closing += errands::advice(reading.entry.name);
        }
        let (mut said, mut is_on_chain) = (Vec::new(), false);
        for (name, mut arguments) in calls {
            let may_only_read = arguments.remove(MAY_ONLY_READ).is_some();
            let tool =
                self.catalog.tool(self.whole_balance(name, &mut arguments).unwrap_or(name))?;
            let sentence = tool.forms.map(|it| it.say(&arguments)).unwrap_or_default();
            if tool.is_read_only() && said.contains(&sentence) {
                continue;
            }
            said.push(sentence);
            is_on_chain |= tool.reach == Reach::Chain;
            let probe = self.probe(&arguments).filter(|_| may_only_read);
            let step = self.step_for(tool, &mut script)?;
            let mut push = |name: &str, arguments: Arguments, suffix: &str| {
                let id = format!("call_{}{suffix}", step.len());
                step.push(ToolCall { id, name: name.to_owned(), arguments: Ok(arguments.into()) });
            };
            let suffix = if probe.is_some() { IF_IT_WRITES } else { "" };
            probe.into_iter().for_each(|probe| push("contract_call", probe, ""));
            push(&tool.name, arguments, suffix);
        }
        let network =
            if is_on_chain { format!(", on {}", self.network.name()) } else { String::new() };
        let said = one_line(&shorten(&said.join("; "), MAX_UNDERSTOOD_CHARS));
        script.opening = format!("Understood as: {said}{network}.");
        let ignored: Vec<_> =
            readings.iter().flat_map(|it| &it.unexplained).map(String::as_str).collect();
        if !ignored.is_empty() {
            script.opening += &format!(" Ignored: {}.", refusals::named(ignored));
        }
        Ok(script)
    }

    /// The AVAX of a name that also has a P-Chain address is more than its C-Chain balance.
    fn whole_balance(&self, tool: &str, arguments: &mut Arguments) -> Option<&'static str> {
        let is_plain = |(name, value): (&String, &Value)| {
            name == "address" || (name == "token" && value == "AVAX")
        };
        let account = Account::Named(arguments.get("address")?.as_str()?.to_owned());
        let sides = self.directory.locate(&account, self.network).ok()?;
        let has_both = sides.iter().any(|it| matches!(it, Location::Avax(_))) && sides.len() > 1;
        (tool == "balance_get" && has_both && arguments.iter().all(is_plain)).then(|| {
            *arguments =
                Arguments::from_iter([("address".into(), vec![account.to_string()].into())]);
            "portfolio"
        })
    }

    /// The read that shows whether a call of a contract changes anything. None if the order's own
    /// arguments show that it is meant to.
    fn probe(&self, send: &Arguments) -> Option<Arguments> {
        let mut probe = send.clone();
        if self.directory.locate(&Account::mine(), self.network).is_ok() {
            probe.entry("from").or_insert(MY_WALLET.into());
        }
        probe
            .keys()
            .all(|it| ["address", "function", "args", "abi", "from"].contains(&&**it))
            .then_some(probe)
    }

    /// The calls of the step in which `tool` is called next. Calls keep the order in which they
    /// were asked for, unless none of them writes.
    fn step_for<'s>(
        &self,
        tool: &ToolInfo,
        script: &'s mut Script,
    ) -> Result<&'s mut Vec<ToolCall>> {
        let offers = |domain: &str| self.domains.get(domain).is_ok_and(|it| it.mask().admits(tool));
        let is_read =
            |call: &ToolCall| self.catalog.tool(&call.name).is_ok_and(ToolInfo::is_read_only);
        let may_move = tool.is_read_only() && script.steps.iter().flat_map(|it| &it.1).all(is_read);
        let first = if may_move { 0 } else { script.steps.len().saturating_sub(1) };
        let open = script.steps.iter().skip(first).rposition(|(step, _)| offers(&step.domain));
        let is_own_routed = self.routed.iter().any(|it| it.domain == tool.group)
            && script.steps.iter().all(|(step, _)| step.domain != tool.group)
            && script.steps.len() < self.max_steps;
        let place = match open.filter(|_| !is_own_routed) {
            Some(place) => first + place,
            None if script.steps.len() >= self.max_steps => {
                let message =
                    format!("this needs more than {} steps, one for each domain", self.max_steps);
                return Err(Problem::input(
                    "too-many-steps",
                    message,
                    "Ask for less at a time, or raise --max-steps.",
                ));
            }
            None => {
                script.steps.push_back((self.domain_of(tool, &offers)?, Vec::new()));
                script.steps.len() - 1
            }
        };
        script
            .steps
            .get_mut(place)
            .map(|it| &mut it.1)
            .ok_or_else(|| Problem::internal("a step is lost"))
    }

    fn domain_of(&self, tool: &ToolInfo, offers: &dyn Fn(&str) -> bool) -> Result<PlanStep> {
        let routed = self.routed.iter().filter(|step| offers(&step.domain));
        // A domain that the operator chose or wrote sets bounds. The built-in ones only sort tools.
        let bounds = self
            .routed
            .first()
            .filter(|it| self.is_domain_chosen || !self.domains.is_built_in(&it.domain));
        if let Some(step) =
            routed.min_by_key(|step| Some(*step) != bounds && step.domain != tool.group)
        {
            return Ok(step.clone());
        }
        if let Some(PlanStep { domain, .. }) = bounds {
            return Err(Problem::input(
                "no-tool",
                format!(
                    "this needs the tool {}, which the {domain} domain does not have",
                    tool.name
                ),
                format!("`avalanche-ai domains show {domain}` lists what it can do."),
            ));
        }
        let own =
            [tool.group.as_str()].into_iter().chain(self.domains.iter().map(|it| it.id.as_str()));
        let domain = own
            .into_iter()
            .find(|it| offers(it))
            .ok_or_else(|| Problem::internal("a tool has no domain"))?;
        Ok(PlanStep::new(domain, 0, vec![tool.name.clone()]))
    }
}
