//! Making a proof fit to read: the candidates that it does not need are taken out, as far as the checker
//! agrees and a few more checks' worth of steps allow.

use lockstep_budget::Budget;
use lockstep_certificate::{Certificate, Fact, Failure, Quantity, Step};
use lockstep_ir::Pair;

use crate::search::Proved;

/// What pruning may cost. No answer depends on it.
const PRUNING_STEPS: u64 = 400_000;

/// The same proof with fewer steps and facts.
pub(crate) fn prune(pair: &Pair, mut proved: Proved, budget: &Budget) -> Proved {
    let budget = budget.slice(PRUNING_STEPS);
    // Each call is explained as it comes, so the last steps are the likeliest to be idle.
    while proved.certificate.steps.len() > 1 {
        let mut certificate = proved.certificate.clone();
        certificate.steps.pop();
        let Ok(shorter) = recheck(pair, &proved, certificate, &budget) else { break };
        proved = shorter;
    }
    let mut facts = Vec::new();
    retain(&mut proved.certificate.steps, &mut |fact| {
        facts.extend((!facts.contains(fact)).then(|| fact.clone()));
        true
    });
    facts.retain(|fact| dispensability(fact) > 0);
    facts.sort_by_key(dispensability);
    // All are tried at once, then each kind as a whole, and then by halves.
    let mut batches: Vec<_> =
        facts.chunk_by(|a, b| dispensability(a) == dispensability(b)).collect();
    batches.push(&facts);
    while let Some(batch) = batches.pop().filter(|_| budget.check().is_ok()) {
        let mut certificate = proved.certificate.clone();
        retain(&mut certificate.steps, &mut |fact| !batch.contains(fact));
        match recheck(pair, &proved, certificate, &budget) {
            Ok(shorter) if batch.len() == facts.len() => return shorter,
            Ok(shorter) => proved = shorter,
            Err(_) if batch.len() == facts.len() && !batches.is_empty() => {}
            Err(_) if batch.len() > 1 => {
                batches.splice(0..0, batch.chunks(batch.len().div_ceil(2))).for_each(drop)
            }
            Err(_) => {}
        }
    }
    proved
}

/// Checks a shorter certificate, unless that takes much longer than the one that is proved did.
fn recheck(
    pair: &Pair,
    proved: &Proved,
    shorter: Certificate,
    budget: &Budget,
) -> Result<Proved, Failure> {
    Proved::check(pair, shorter, &budget.slice(2 * proved.steps + 10_000))
}

/// How gladly a fact is done without. A simple equality of things that change is worth showing anyway.
fn dispensability(fact: &Fact) -> u8 {
    match fact {
        Fact::Zero(sum)
            if sum.quantities().all(|quantity| matches!(quantity, Quantity::Start(..))) =>
        {
            7
        }
        Fact::Zero(sum) if sum.0.len() <= 3 => 0,
        Fact::SameArray(..) => 0,
        Fact::Zero(_) | Fact::Multiple(..) => 1,
        Fact::ForAll(..) => 2,
        Fact::NonPositive(_) => 3,
        Fact::If(_, fact) => 4 + dispensability(fact).min(2),
        Fact::Not(_) | Fact::All(_) => 7,
    }
}

fn retain(steps: &mut [Step], is_retained: &mut dyn FnMut(&Fact) -> bool) {
    for step in steps {
        match step {
            Step::Node(node) => {
                node.invariant.retain(&mut *is_retained);
                retain(&mut node.inner, is_retained);
            }
            Step::Contract(contract) => {
                contract.requires.retain(&mut *is_retained);
                contract.ensures.retain(&mut *is_retained);
                retain(&mut contract.inner, is_retained);
            }
            Step::Unfold(_) | Step::Recall(_) => {}
        }
    }
}
