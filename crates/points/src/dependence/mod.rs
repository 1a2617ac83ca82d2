//! A dependence analysis of both versions together: what no edit can reach is equal.
//!
//! The versions run in lockstep for as long as their instructions are of one kind and their branch
//! conditions are equal. An instruction keeps what it writes equal if all that it reads is equal.
//! Elsewhere each runs alone to a common post-dominator, and all that either may write on the way is
//! no longer known to be equal, which covers control dependence.
//!
//! Invariant: a fact at a pair of statements holds whenever both versions are there in that
//! interleaving. Between a divergence and its rejoin, it holds of any visit of each version.
//! Nothing is claimed of termination: a version that never arrives makes no visit.

mod divergence;
mod effects;
mod graph;
mod memory;
mod transfer;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{
    Binding, Callee, Exit, Expr, Function, Location, Object, Op, Origin, Pair, Role, Side, Sides,
    VariableId,
};
use lockstep_replay::Correspondence;

use self::divergence::{Divergence, apply_effects};
use self::effects::{EffectAnalysis, may_fault};
use self::graph::{Graph, Node};
pub(crate) use self::memory::{Class, Memory};
use self::transfer::{Functions, assign_variables};

/// The distinct states in which one pair of functions is analysed. Calls in further states assume nothing.
const MAX_CONTEXT_COUNT: usize = 8;

/// An equality between the versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fact {
    /// Two variables of the running functions hold equal values, or pointers to counterparts.
    Variables(Sides<VariableId>),
    Memory(Class),
    /// What has been printed and called so far is equal.
    Trace,
    /// Neither version gets here without the other.
    Synchronized,
    /// At an exit: the results are equal.
    Result,
}

pub(crate) type Facts = BTreeSet<Fact>;

/// What the analysis proves.
#[derive(Default)]
pub(crate) struct Equalities {
    /// The facts before each pair of corresponding statements, by the old location.
    pub(crate) statements: BTreeMap<Location, Facts>,
    /// The facts where both versions have returned or exited.
    pub(crate) exit: Option<Facts>,
}

/// A pair of functions, and the facts with which they are called.
type Context = (Functions, Facts);

struct Analysis<'a> {
    pair: &'a Pair,
    correspondence: &'a Correspondence,
    memory: &'a Memory<'a>,
    effects: Sides<EffectAnalysis<'a>>,
    budget: &'a Budget<'a>,
    graphs: BTreeMap<Functions, Rc<Sides<Graph<'a>>>>,
    divergences: BTreeMap<(Functions, Sides<Node>), Rc<Divergence>>,
    /// The index in `summaries` of each context.
    contexts: BTreeMap<Functions, BTreeMap<Facts, usize>>,
    summaries: Vec<Summary>,
    /// The indices of the summaries that are out of date.
    pending: BTreeSet<usize>,
    equalities: Equalities,
}

struct Summary {
    context: Context,
    /// The facts after both functions have returned. `None` while no path is known to get there.
    exit: Option<Facts>,
    callers: BTreeSet<usize>,
}

/// The equalities of `pair`, unless `budget` ends before the fixpoint is reached.
pub(crate) fn find_equalities(
    pair: &Pair,
    correspondence: &Correspondence,
    memory: &Memory<'_>,
    budget: &Budget<'_>,
) -> Result<Equalities, Exhausted> {
    let size = pair.reached_functions().map(|(_, function)| function.instructions().count());
    budget.consume_steps(4 * size.sum::<usize>() as u64)?;
    let effects = Sides::from_fn(|side| EffectAnalysis::new(pair, memory, side));
    let (graphs, divergences, contexts, summaries, pending, equalities) = Default::default();
    let mut analysis = Analysis {
        pair,
        correspondence,
        memory,
        effects,
        budget,
        graphs,
        divergences,
        contexts,
        summaries,
        pending,
        equalities,
    };
    let entry = analysis.add_context(pair.entry, analysis.compute_initial_facts());
    while let Some(index) = analysis.pending.pop_last() {
        analysis.update_summary(index)?;
    }
    budget.check()?;
    if let Some(facts) = &analysis.summaries[entry].exit {
        meet(&mut analysis.equalities.exit, facts);
    }
    Ok(analysis.equalities)
}

impl<'a> Analysis<'a> {
    fn compute_initial_facts(&self) -> Facts {
        let pair = self.pair;
        let functions = Sides::from_fn(|side| pair.entry_function(side));
        let mut facts = Facts::from([Fact::Trace, Fact::Synchronized]);
        facts.extend(self.memory.list_initially_equal().into_iter().map(Fact::Memory));
        for input in &pair.inputs {
            let parameters = Sides::from_fn(|side| match input.binding[side]? {
                Binding::Parameter(index) => Some(&functions[side].parameters[index]),
                Binding::Global(_) => None,
            });
            if let Some(parameters) = parameters.both()
                && parameters.old.extent == parameters.new.extent
                && self.memory.have_same_layout(parameters.map(|parameter| &parameter.ty))
            {
                facts.insert(Fact::Variables(parameters.map(|parameter| parameter.variable)));
            }
        }
        let types = functions.map(|function| function.result.as_ref()).both();
        if types.is_some_and(|types| self.memory.have_same_layout(types)) {
            facts.extend(
                functions.map(|function| function.result_pointer).both().map(Fact::Variables),
            );
        }
        facts
    }

    /// The index of the summary that covers calls of `functions` under `facts`.
    fn add_context(&mut self, functions: Functions, mut facts: Facts) -> usize {
        let contexts = self.contexts.entry(functions).or_default();
        if contexts.len() >= MAX_CONTEXT_COUNT && !contexts.contains_key(&facts) {
            facts.clear();
        }
        *contexts.entry(facts).or_insert_with_key(|facts| {
            let context = (functions, facts.clone());
            self.summaries.push(Summary { context, exit: None, callers: BTreeSet::new() });
            self.pending.insert(self.summaries.len() - 1);
            self.summaries.len() - 1
        })
    }

    /// Finds the fixpoint of one context, given the present summaries of its callees.
    fn update_summary(&mut self, index: usize) -> Result<(), Exhausted> {
        let (functions, mut facts) = self.summaries[index].context.clone();
        let pair = self.pair;
        let graphs = Rc::clone(self.graphs.entry(functions).or_insert_with(|| {
            Rc::new(Sides::from_fn(|side| {
                Graph::new(&pair.programs[side].functions[functions[side]])
            }))
        }));
        facts.extend(
            self.list_frame_facts(functions, graphs.as_ref().as_ref().map(|graph| graph.function)),
        );
        let start = graphs.as_ref().as_ref().map(|graph| Node::from_block(graph.function.entry()));
        let mut states = BTreeMap::from([(start, Some(facts))]);
        let (mut worklist, mut exit) =
            (BTreeSet::from([start]), self.summaries[index].exit.clone());
        while let Some(nodes) = worklist.pop_first() {
            let facts = states[&nodes].clone().unwrap_or_default();
            self.budget.consume_steps(10 + facts.len() as u64 / 2)?;
            for (target, facts) in self.step(index, &graphs, nodes, facts) {
                match target {
                    Some(next) if meet(states.entry(next).or_default(), &facts) => {
                        worklist.extend([next])
                    }
                    Some(_) => {}
                    None => drop(meet(&mut exit, &facts)),
                }
            }
        }
        let summary = &mut self.summaries[index];
        if summary.exit != exit {
            summary.exit = exit;
            self.pending.extend(&summary.callers);
        }
        Ok(())
    }

    /// What is equal in two fresh frames: variables start as zero, and locals uninitialised.
    fn list_frame_facts(&self, ids: Functions, functions: Sides<&Function>) -> Vec<Fact> {
        let variables = Sides::from_fn(|side| {
            let (function, mut by_key) = (functions[side], BTreeMap::<_, Vec<_>>::new());
            let arguments: BTreeSet<_> = function.argument_variables().collect();
            for (id, variable) in
                function.variables.iter().filter(|(id, _)| !arguments.contains(id))
            {
                let (named, is_flag) = match variable.role {
                    Role::Named { .. } => (id, false),
                    Role::SetFlag(named) => (named, true),
                    Role::Temporary => continue,
                };
                let key =
                    self.correspondence.get_key(side, ids[side], &function.variables[named].name);
                by_key.entry((key, is_flag)).or_default().push(id);
            }
            by_key
        });
        let pairs = variables
            .old
            .iter()
            .flat_map(|(key, old)| old.iter().zip(variables.new.get(key).into_iter().flatten()));
        let pairs = pairs.filter(|&(&old, &new)| {
            functions.old.variables[old].ty == functions.new.variables[new].ty
        });
        let classes = functions
            .old
            .locals
            .ids()
            .map(|id| self.memory.get_class(Side::Old, ids.old, Some(Object::Local(id))));
        let locals = classes.filter(|class| matches!(class, Class::Local(_))).map(Fact::Memory);
        pairs.map(|(&old, &new)| Fact::Variables(Sides { old, new })).chain(locals).collect()
    }

    /// The pairs of nodes that follow `nodes`, each with its facts. `None` is the function's exit.
    fn step(
        &mut self,
        index: usize,
        graphs: &Sides<Graph<'a>>,
        nodes: Sides<Node>,
        mut facts: Facts,
    ) -> Vec<(Option<Sides<Node>>, Facts)> {
        let functions = self.summaries[index].context.0;
        let next = Some(nodes.map(Node::get_next));
        let exits = Sides::from_fn(|side| graphs[side].get_exit(nodes[side]));
        if let Some(side) =
            Side::BOTH.into_iter().find(|&side| matches!(exits[side], Some(Exit::Jump(_))))
        {
            let mut next = nodes;
            next[side] = graphs[side].get_post_dominator(nodes[side]).unwrap_or(nodes[side]);
            return vec![(Some(next), facts)];
        }
        if let Some(instructions) =
            Sides::from_fn(|side| graphs[side].get_instruction(nodes[side])).both()
        {
            let ops = instructions.map(|instruction| &instruction.op);
            let locations = instructions.map(|instruction| instruction.location);
            match (ops.old, ops.new) {
                (Op::Statement, Op::Statement) if graphs.old.function.origin != Origin::Source => {
                    return vec![(next, facts)];
                }
                (Op::Statement, Op::Statement)
                    if self.correspondence.find_counterparts(Side::Old, locations.old)
                        == Some(locations) =>
                {
                    self.record_statement(locations.old, &facts);
                    return vec![(next, facts)];
                }
                (
                    Op::Call { callee: Callee::Defined(old), .. },
                    Op::Call { callee: Callee::Defined(new), .. },
                ) if self
                    .pair
                    .match_of(Side::Old, *old)
                    .is_some_and(|matched| matched.ids.new == Some(*new)) =>
                {
                    let facts =
                        self.call_functions(index, Sides { old: *old, new: *new }, ops, facts);
                    return facts.map(|facts| (next, facts)).into_iter().collect();
                }
                _ if self.transfer(functions, &mut facts, ops) => return vec![(next, facts)],
                _ => {}
            }
        }
        let operands = exits.map(|exit| exit.and_then(Exit::operand));
        let is_equal = operands
            .both()
            .is_some_and(|Sides { old, new }| self.are_equal(functions, &facts, old, new));
        match (exits.old, exits.new) {
            (
                Some(Exit::Branch(_, old_then, old_else)),
                Some(Exit::Branch(_, new_then, new_else)),
            ) if is_equal => {
                let targets = [(*old_then, *new_then), (*old_else, *new_else)];
                let to_edge =
                    |(old, new)| (Some(Sides { old, new }.map(Node::from_block)), facts.clone());
                targets.map(to_edge).into()
            }
            (Some(Exit::Return(_)), Some(Exit::Return(_))) => {
                facts.extend(is_equal.then_some(Fact::Result));
                if !is_equal
                    && operands != Sides::default()
                    && operands
                        .both()
                        .is_none_or(|values| may_fault(values.old) || may_fault(values.new))
                {
                    facts.remove(&Fact::Synchronized);
                }
                vec![(None, facts)]
            }
            (Some(Exit::Terminate(_)), Some(Exit::Terminate(_))) => {
                facts.extend(is_equal.then_some(Fact::Result));
                meet(&mut self.equalities.exit, &facts);
                Vec::new()
            }
            (Some(Exit::Fault(_)), Some(Exit::Fault(_))) => Vec::new(),
            _ => self.diverge(functions, graphs, nodes, &facts),
        }
    }

    /// The facts after `ops` call `callees` from the summary at `caller`, if both can return.
    fn call_functions(
        &mut self,
        caller: usize,
        callees: Functions,
        ops: Sides<&Op>,
        mut facts: Facts,
    ) -> Option<Facts> {
        let is_local = |fact: &Fact| {
            matches!(fact, Fact::Variables(_) | Fact::Memory(Class::Local(_)) | Fact::Result)
        };
        let functions = self.summaries[caller].context.0;
        let mut entry: Facts = facts.iter().copied().filter(|fact| !is_local(fact)).collect();
        let arguments = Sides::from_fn(|side| {
            let parameters = self.pair.programs[side].functions[callees[side]].argument_variables();
            parameters.zip(ops[side].operands()).collect::<Vec<(_, &Expr)>>()
        });
        for (old, new) in arguments.old.iter().zip(&arguments.new) {
            if self.are_equal(functions, &facts, old.1, new.1) {
                entry.insert(Fact::Variables(Sides { old: old.0, new: new.0 }));
            }
        }
        let equal_count = entry.iter().filter(|fact| is_local(fact)).count();
        if Side::BOTH.into_iter().any(|side| {
            ops[side].operands().count() > equal_count && ops[side].operands().any(may_fault)
        }) {
            entry.remove(&Fact::Synchronized);
        }
        let index = self.add_context(callees, entry);
        self.summaries[index].callers.insert(caller);
        let exit = self.summaries[index].exit.as_ref()?;
        facts.retain(is_local);
        facts.extend(exit.iter().filter(|fact| !is_local(fact)));
        assign_variables(&mut facts, ops.map(Op::assigned), exit.contains(&Fact::Result));
        Some(facts)
    }

    /// Lets each version run alone from `nodes`.
    fn diverge(
        &mut self,
        functions: Functions,
        graphs: &Sides<Graph<'a>>,
        nodes: Sides<Node>,
        facts: &Facts,
    ) -> Vec<(Option<Sides<Node>>, Facts)> {
        if !self.divergences.contains_key(&(functions, nodes)) {
            let divergence = self.compute_divergence(functions, graphs, nodes);
            for side in Side::BOTH {
                // Calls that are made out of step may be paired in any way.
                for &callee in &divergence.effects[side].callees {
                    let callees =
                        self.pair.match_of(side, callee).and_then(|matched| matched.ids.both());
                    callees.map(|callees| self.add_context(callees, Facts::new()));
                }
                if divergence.effects[side].terminates {
                    self.equalities.exit = Some(Facts::new());
                }
            }
            self.divergences.insert((functions, nodes), Rc::new(divergence));
        }
        let divergence = Rc::clone(&self.divergences[&(functions, nodes)]);
        let at_rejoin = apply_effects(facts, &divergence.effects);
        let at_exit = apply_effects(facts, &divergence.remaining_effects);
        for (&location, &is_open) in &divergence.statements {
            let mut facts = if is_open { at_exit.clone() } else { at_rejoin.clone() };
            facts.remove(&Fact::Synchronized);
            self.record_statement(location, &facts);
        }
        let mut edges = Vec::from_iter(divergence.rejoin.map(|nodes| (Some(nodes), at_rejoin)));
        if divergence.effects.old.returns || divergence.effects.new.returns {
            // The version that goes on alone may exit while the other has returned.
            if divergence.remaining_effects.old.terminates
                || divergence.remaining_effects.new.terminates
            {
                self.equalities.exit = Some(Facts::new());
            }
            edges.push((None, at_exit));
        }
        edges
    }

    fn record_statement(&mut self, location: Location, facts: &Facts) {
        let _ = self.budget.consume_steps(facts.len() as u64 / 2);
        let known = self.equalities.statements.entry(location).or_insert_with(|| facts.clone());
        known.retain(|fact| facts.contains(fact));
    }
}

/// Keeps in `known` only what `facts` has too, and says whether that changes it.
fn meet(known: &mut Option<Facts>, facts: &Facts) -> bool {
    let Some(known) = known else { return known.replace(facts.clone()).is_none() };
    let count = known.len();
    known.retain(|fact| facts.contains(fact));
    known.len() < count
}
